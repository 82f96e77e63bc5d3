/** Writes the records of a whole form's vertices, and the moves around them. */
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import { holdersOf } from "../compiled/copies.js";
import type { Plan } from "../compiled/plan.js";
import { type CompiledWhole, NO_OPERAND, type WholeOperand, type Wholes } from "../compiled/wholes.js";
import { SLOT_WORDS } from "../state/vertex-table.js";
import { fieldOffset, type GeneratedCodelet, RECORD, recordBytes } from "../vertex/codelet.js";
import type { Layout } from "./layout.js";
import { MoveList, NO_MOVES } from "./moves.js";
import { type Partition, SEVERAL } from "./partition.js";
import type { Shortcuts } from "./shortcuts.js";
import { estimateWork, type LinkedComputeSet, type WholeRecords } from "./vertices.js";

/** The forms that give their compute sets' bits in this run. Each tile draws its own numbers to round at random. */
export function usableWholes({ plan }: CompiledGraph, wholes: Wholes, stochasticRounding: boolean): Wholes {
  const turnsItOn = plan.steps.some(
    ({ operation }) =>
      operation.kind === "host" &&
      operation.action.kind === "rounding" &&
      operation.action.mode.stochasticRounding,
  );
  if (!stochasticRounding && !turnsItOn) return wholes;
  const rounds = wholes.types.map(({ codelet }) => (codelet as GeneratedCodelet).rounds?.());
  return { ...wholes, forms: wholes.forms.filter(({ groups }) => !groups.some(({ type }) => rounds[type])) };
}

/** The graph with no vertices in the compute sets that whole forms stand for. */
export function withoutCovered(compiled: CompiledGraph, { forms }: Wholes): CompiledGraph {
  const computeSets = [...compiled.plan.computeSets];
  for (const id of forms.flatMap((form) => form.computeSets))
    computeSets[id] = { ...computeSets[id], groups: [], gathers: [] };
  return { ...compiled, plan: { ...compiled.plan, computeSets } };
}

/** The forms whose every variable lies in one image. */
export function wholesWithin({ pieces }: Plan, wholes: Wholes, partition: Partition): Wholes {
  if (!partition.isSplit) return wholes;
  const isWithin = ({ operands }: CompiledWhole): boolean =>
    [...holdersOf(pieces, wholes.copies, operands)].every(
      (variable) => partition.homes[variable] !== SEVERAL,
    );
  return { ...wholes, forms: wholes.forms.filter(isWithin) };
}

/**
 * One for each compute set that the form stands for. The first does the work, while all the inputs are live. The last
 * moves the outputs to their variables, whose bytes may be another's until then.
 */
export function linkWhole(
  { plan }: CompiledGraph,
  { copies, types }: Wholes,
  form: CompiledWhole,
  layout: Layout,
  shortcutsByImage: readonly Shortcuts[],
): LinkedComputeSet[] {
  const { computeSets, operands, groups } = form;
  const image = layout.images[layout.partition.imageOfForm(form)];
  const shortcuts = shortcutsByImage[image.index];
  const [before, after] = [new MoveList(layout), new MoveList(layout)];
  const written = operands.filter(({ kind }) => kind === "output" || kind === "inout");
  shortcuts.begin(copies, holdersOf(plan.pieces, copies, written));
  const locate = (operand: WholeOperand): number => {
    if (operand.words) return image.add(operand.words);
    if (operand.kind === "temporary") return shortcuts.takeScratch(operand);
    if (operand.kind === "input") return shortcuts.borrows(operand) ? 0 : shortcuts.input(operand, before);
    const inPlace = computeSets.length === 1 ? shortcuts.asOneRun(operand) : undefined;
    if (inPlace !== undefined) return inPlace;
    const address = shortcuts.takeScratch(operand);
    if (operand.kind === "inout") before.add(copies, operand, image, address, "to-buffer");
    after.add(copies, operand, image, address, "from-buffer");
    return address;
  };
  const addresses = operands.map(locate);

  const whole = groups.map((group): WholeRecords => {
    const type = types[group.type];
    const numFields = type.fields.length;
    const count = group.operands.length / numFields;
    const words = new Int32Array((count * recordBytes(numFields)) / 4);
    const address = image.add(words);
    for (const [i, operand] of group.operands.entries()) {
      const record = Math.floor(i / numFields) * recordBytes(numFields);
      const at = record + fieldOffset(i % numFields);
      const first = group.slots[SLOT_WORDS * i];
      words[(record + RECORD.context) / 4] = image.contextOf(image.firstTile);
      words[at / 4] = operand === NO_OPERAND ? first : addresses[operand] + first;
      words[at / 4 + 1] = group.slots[SLOT_WORDS * i + 1];
      if (operands[operand]?.kind === "input") shortcuts.borrow(address + at, operands[operand], 0, first);
    }
    return {
      image: image.index,
      address,
      count,
      recordBytes: recordBytes(numFields),
      work: estimateWork(count, type, group),
      codelet: type.codelet as GeneratedCodelet,
      scratchBytes: group.scratchBytes,
    };
  });
  return computeSets.map((_, i) => ({
    before: i === 0 ? before.finish() : NO_MOVES,
    whole: i === 0 ? whole : [],
    vertices: [],
    after: i === computeSets.length - 1 ? after.finish() : NO_MOVES,
  }));
}
