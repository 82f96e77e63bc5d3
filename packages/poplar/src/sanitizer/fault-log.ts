import { getOrCreate } from "../base/memo.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import type { SourceLocation } from "../debug/call-site.js";
import { FINDING_CODES, type Finding, type FirstFault } from "../debug/finding.js";
import { type Culprit, describeFault, type Fault } from "./faults.js";
import type { Tolerance } from "./tolerance.js";

/** A step ends early after this many faults that are not tolerated: a loop that has run away might otherwise take hours. */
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

  constructor(
    private readonly compiled: CompiledGraph,
    readonly tolerance: Tolerance,
  ) {}

  /**
   * Notes a fault, and returns the function that confirms it, as made some number of times. `site` tells apart the
   * lines of compiled code. `locate` is slow, so it is called once for each bug.
   */
  suspect(
    fault: Fault,
    culprit: Culprit,
    site: number,
    locate: () => SourceLocation,
  ): (times?: number) => void {
    const { code, action, extent, field = extent?.field } = fault;
    if (!this.tolerance.allows(code) && ++this.#faults > MAX_FAULTS) throw new TooManyFaults();
    const key = `${code} ${extent ? action : ""} ${field?.index} ${site} ${culprit.type.name} ${culprit.worker}`;
    const bug = getOrCreate(this.#bugs, key, () => ({
      location: locate(),
      tiles: new Set<number>(),
      first: undefined,
      count: 0,
    }));
    return (times = 1) => {
      bug.first ??= describeFault(fault, culprit, bug.location, this.compiled);
      bug.tiles.add(culprit.group.tiles[culprit.vertex]);
      bug.count += times;
    };
  }

  /** A fault that cannot wait for the end of a step, since none may be running. */
  raise(fault: Fault, culprit: Culprit, location: SourceLocation): void {
    if (this.tolerance.allows(fault.code))
      this.tolerance.judge([{ ...describeFault(fault, culprit, location, this.compiled), count: 1 }]);
    else {
      this.suspect(fault, culprit, 0, () => location)();
      this.settle();
    }
  }

  /** Has the findings so far judged. The log starts afresh. */
  settle(): void {
    if (this.#bugs.size > 0) this.tolerance.judge(this.#take());
  }

  #take(): Finding[] {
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
