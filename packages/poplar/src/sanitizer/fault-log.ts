import { getOrCreate } from "../base/memo.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import type { SourceLocation } from "../debug/call-site.js";
import { FINDING_CODES, type Finding, type FirstFault } from "../debug/finding.js";
import { type Culprit, describeFault, type Fault } from "./faults.js";

/** A step ends early after this many faults: a loop that has run away might otherwise take hours. */
const MAX_FAULTS = 2 ** 19;

/** Unwinds the vertex that made one fault too many. */
class TooManyFaults extends Error {}

/** All the faults of one kind, on one field of one vertex type. */
interface Bug {
  readonly location: SourceLocation;
  readonly tiles: Set<number>;
  first: FirstFault | undefined;
  count: number;
}

/** Gathers the faults of one step into findings. */
export class FaultLog {
  readonly #bugs = new Map<string, Bug>();
  #faults = 0;

  constructor(private readonly compiled: CompiledGraph) {}

  /**
   * Notes a fault, and returns the function that confirms the fault. `site` tells apart the lines of compiled code.
   * `locate` is slow, so it is called once for each bug.
   */
  suspect(fault: Fault, culprit: Culprit, site: number, locate: () => SourceLocation): () => void {
    if (++this.#faults > MAX_FAULTS) throw new TooManyFaults();
    const { code, action, extent } = fault;
    const key = `${code} ${extent ? action : ""} ${extent?.field.index} ${site} ${culprit.type.name} ${culprit.worker}`;
    const bug = getOrCreate(this.#bugs, key, () => ({
      location: locate(),
      tiles: new Set<number>(),
      first: undefined,
      count: 0,
    }));
    return () => {
      bug.first ??= describeFault(fault, culprit, bug.location, this.compiled);
      bug.tiles.add(culprit.group.tiles[culprit.vertex]);
      bug.count++;
    };
  }

  /** The findings so far. The log starts afresh. */
  take(): Finding[] {
    if (this.#faults === 0) return [];
    const atLeast = this.#faults > MAX_FAULTS ? "at least " : "";
    const findings = [...this.#bugs.values()].flatMap(({ first, count, tiles }) => {
      if (!first) return [];
      const where = tiles.size > 1 ? `, on ${tiles.size} tiles` : "";
      const often = count > 1 ? ` It happened ${atLeast}${count} times${where}.` : "";
      return [{ ...first, message: first.message + often, count }];
    });
    this.#bugs.clear();
    this.#faults = 0;
    return findings.sort((a, b) => FINDING_CODES.indexOf(a.code) - FINDING_CODES.indexOf(b.code));
  }
}
