/**
 * Warns when an element that a vertex left unwritten reaches the host. Its shadow is a mark that says which Output
 * it was, and every copy carries that along.
 */
import { getOrCreate } from "../base/memo.js";
import type { WarningCallback } from "../base/warnings.js";
import type { CompiledComputeSet } from "../compiled/steps.js";
import { callOf, type DebugRecord } from "../debug/records.js";
import { DEFINED } from "../kernel/mailbox.js";
import type { Linked } from "../link/link.js";
import type { VertexRecords } from "../link/vertices.js";
import { forEachRow, isGenerated } from "../vertex/codelet.js";
import { describeVertex, type FieldInfo } from "../vertex/vertex-type.js";
import { describeIndex } from "./faults.js";
import type { Shadow } from "./shadow.js";

const NO_MARK = 0;
/** The mark of every Output while its vertex runs, and afterwards if all other marks are taken. */
const UNNAMED = 1;

const REMEDY =
  "On an IPU such an element holds anything. Check the vertex's loop bounds, or declare the field InOut if it should keep what it held.";

const isMark = (byte: number): boolean => byte !== NO_MARK && byte !== DEFINED;

export class UnwrittenOutputs {
  /** Whether any vertex has left something unwritten. Until then, the host's reads need no look. */
  isAny = false;
  readonly #canMark: boolean;
  /** For each mark, who left it. */
  readonly #origins = ["", "A vertex left part of an Output unwritten."];
  /** For each group, the mark of each of its fields that has one. */
  readonly #marks = new Map<VertexRecords, number[]>();
  readonly #warned = new Set<string>();

  constructor(
    private readonly shadows: readonly Shadow[],
    { computeSets }: Linked,
    private readonly debug: readonly DebugRecord[],
    private readonly warn: WarningCallback,
  ) {
    this.#canMark = !computeSets.some(({ vertices }) =>
      vertices.some(({ type: { codelet } }) => isGenerated(codelet) && codelet.predatesMarks),
    );
  }

  /** A group is about to run, and gives up what its Outputs held. */
  before(records: VertexRecords): void {
    this.shadows[records.image].fillOutputs(records, this.#isWatched(records) ? UNNAMED : NO_MARK);
  }

  /** A group has run to its end. */
  after(computeSet: CompiledComputeSet, records: VertexRecords): void {
    if (!this.#isWatched(records) || !this.shadows[records.image].outputsInclude(records, UNNAMED)) return;
    this.isAny = true;
    for (const field of records.type.fields.filter(({ access }) => access === "output"))
      for (let vertex = 0; vertex < records.count; vertex++) this.#name(computeSet, records, field, vertex);
  }

  /** A group's step has failed. That its Outputs are then incomplete is no news. */
  abandon(records: VertexRecords): void {
    this.shadows[records.image].replaceInOutputs(records, UNNAMED, NO_MARK);
  }

  /** `shadows` are those of some elements of `size` bytes, which the host gets as `what`. */
  reachHost(what: string, shadows: Uint8Array, size: number): void {
    const found = new Map<number, { first: number; count: number }>();
    for (let at = 0; at < shadows.length; at += size) {
      if (!isMark(shadows[at]) || !isUniform(shadows, at, size)) continue;
      getOrCreate(found, shadows[at], () => ({ first: at / size, count: 0 })).count++;
    }
    for (const [mark, { first, count }] of found) {
      const key = `${mark} ${what}`;
      if (this.#warned.has(key)) continue;
      this.#warned.add(key);
      const elements = count > 1 ? `element ${first} and ${count - 1} more` : `element ${first}`;
      this.warn(`The host got ${elements} of ${what}, which nothing wrote. ${this.#origins[mark]} ${REMEDY}`);
    }
  }

  /** Each replica numbers its own marks, so those that leave lose their names. */
  leave(shadows: Uint8Array): void {
    for (let at = 0; this.isAny && at < shadows.length; at++) if (isMark(shadows[at])) shadows[at] = UNNAMED;
  }

  arrive(shadows: Uint8Array): void {
    this.isAny ||= shadows.includes(UNNAMED);
  }

  /** A library's kernel leaves only padding and scratch unwritten, and its user could do nothing about that. */
  #isWatched({ type }: VertexRecords): boolean {
    return this.#canMark && !isGenerated(type.codelet);
  }

  /** Gives the field's own mark to each element that one vertex left wholly unwritten. */
  #name({ debugId }: CompiledComputeSet, records: VertexRecords, field: FieldInfo, vertex: number): void {
    const { size } = field.type;
    const marks = getOrCreate(this.#marks, records, (): number[] => []);
    const record = records.address + vertex * records.recordBytes;
    const shadow = this.shadows[records.image];
    forEachRow(shadow.words, record, field, (address, length, row) => {
      const shadows = shadow.of(address, length * size);
      for (let at = 0; at < shadows.length; at += size) {
        if (shadows[at] !== UNNAMED || !isUniform(shadows, at, size)) continue;
        marks[field.index] ??= this.#newMark(
          `On tile ${records.group.tiles[vertex]}, the ${describeVertex(records.type, callOf(this.debug, debugId))} did not write its Output at ${describeIndex(field, row, at / size)}.`,
        );
        shadows.fill(marks[field.index], at, at + size);
      }
    });
  }

  #newMark(origin: string): number {
    return this.#origins.length < DEFINED ? this.#origins.push(origin) - 1 : UNNAMED;
  }
}

function isUniform(bytes: Uint8Array, first: number, count: number): boolean {
  for (let at = first + 1; at < first + count; at++) if (bytes[at] !== bytes[first]) return false;
  return true;
}
