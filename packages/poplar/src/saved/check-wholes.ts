/** The linker takes a whole form's numbers on trust, as indices and as the bounds of its loops. */
import { getOrCreate } from "../base/memo.js";
import type { ExecutableParts } from "../compiled/compiled-graph.js";
import { COPY } from "../compiled/copies.js";
import type { Plan } from "../compiled/plan.js";
import { NO_OPERAND, type WholeGroup, type WholeOperand } from "../compiled/wholes.js";
import { SLOT_WORDS } from "../state/vertex-table.js";
import type { VertexType } from "../vertex/vertex-type.js";
import { invalidExecutable } from "./container.js";

const MAX_BYTES = 2 ** 32;

function isUpTo(value: number, most: number): boolean {
  return Number.isInteger(value) && value >= 0 && value <= most;
}

function demand(holds: boolean, what: string): void {
  if (!holds) throw invalidExecutable(`has a whole form with ${what} out of range`);
}

/** For each piece, where it starts if its holder's pieces lie end to end; and each holder's bytes. */
function endToEnd({ pieces }: Plan): { starts: Float64Array; sizes: Map<number, number> } {
  const sizes = new Map<number, number>();
  const starts = pieces.bytes.map((bytes, piece) => {
    const start = getOrCreate(sizes, pieces.holders[piece], () => 0);
    sizes.set(pieces.holders[piece], start + bytes);
    return start;
  });
  return { starts, sizes };
}

/** Whether one end of the copy at `at` stays within `bytes`. `side` is 0 for the piece's end, and 1 for the buffer's. */
function staysWithin(copies: Int32Array, at: number, side: number, start: number, bytes: number): boolean {
  const inner = (copies[at + COPY.inner] - 1) * copies[at + COPY.innerFrom + side];
  const outer = (copies[at + COPY.outer] - 1) * copies[at + COPY.outerFrom + side];
  const first = start + copies[at + COPY.from + side];
  return (
    first + Math.min(0, inner) + Math.min(0, outer) >= 0 &&
    first + Math.max(0, inner) + Math.max(0, outer) + copies[at + COPY.run] <= bytes
  );
}

function checkGroup(
  group: WholeGroup,
  type: VertexType | undefined,
  operands: readonly WholeOperand[],
): void {
  const fields = type?.fields ?? [];
  demand(group.operands.length % fields.length === 0, "a kernel");
  demand(group.slots.length === SLOT_WORDS * group.operands.length, "a vertex");
  demand(isUpTo(group.scratchBytes, MAX_BYTES) && group.edgeBytes >= 0 && group.flops >= 0, "a size");
  for (const [i, operand] of group.operands.entries()) {
    const field = fields[i % fields.length];
    const [offset, length] = group.slots.subarray(SLOT_WORDS * i);
    demand(
      field.access === "state" && field.form === "scalar"
        ? operand === NO_OPERAND
        : length >= 0 && isUpTo(offset, operands[operand]?.bytes - length * field.type.size),
      "a field",
    );
  }
}

export function checkWholes({ compiled: { plan }, wholes: { forms, copies, types } }: ExecutableParts): void {
  if (forms.length === 0) return;
  const { starts, sizes } = endToEnd(plan);
  const checkOperand = ({ kind, first, end, bytes, words }: WholeOperand): void => {
    const isTensor = kind !== "table" && kind !== "temporary";
    demand(isUpTo(end, copies.length / COPY.words) && isUpTo(first, isTensor ? end - 1 : end), "an operand");
    demand(
      isUpTo(bytes, MAX_BYTES) && words?.byteLength === (kind === "table" ? bytes : undefined),
      "a size",
    );
    for (let at = first * COPY.words; at < end * COPY.words; at += COPY.words) {
      const piece = copies[at + COPY.piece];
      const [run, inner, outer] = [copies[at + COPY.run], copies[at + COPY.inner], copies[at + COPY.outer]];
      demand(
        Math.min(run, inner, outer) > 0 &&
          run * inner * outer <= bytes &&
          staysWithin(copies, at, 0, starts[piece], sizes.get(plan.pieces.holders[piece]) ?? 0) &&
          staysWithin(copies, at, 1, 0, bytes),
        "a copy",
      );
    }
  };
  const covered = new Set<number>();
  for (const { computeSets, operands, groups } of forms) {
    demand(computeSets.length > 0, "a compute set");
    for (const id of computeSets) {
      demand(isUpTo(id, plan.computeSets.length - 1) && !covered.has(id), "a compute set");
      covered.add(id);
    }
    for (const operand of operands) checkOperand(operand);
    for (const group of groups) checkGroup(group, types[group.type], operands);
  }
}
