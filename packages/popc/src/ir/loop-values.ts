/** What the values of an optimised loop say about how it ends. */
import { reachable, reversed } from "./graphs.js";
import type { Loop } from "./loops.js";
import { linesOf, terminatorOf } from "./module.js";
import { accessOf, incomingOf, opcodeOf, resultOf, usesOf } from "./syntax.js";

const STEPS = new Set(["add", "sub", "getelementptr"]);
const AFFINE = new Set([...STEPS, "shl", "mul", "or", "zext", "sext"]);
const STEADY = new Set(["load", "getelementptr"]);
const BY_CONSTANT = /, (?:i\d+ )?-?\d+(?:, !|$)/;

export class LoopValues {
  readonly lines: readonly string[];
  readonly #definitions: ReadonlyMap<string, string>;
  readonly #phis: ReadonlySet<string>;

  constructor(readonly loop: Loop) {
    this.lines = linesOf(loop);
    this.#definitions = new Map(this.lines.map((line) => [resultOf(line), line]));
    this.#phis = new Set(loop.header.lines.filter((line) => opcodeOf(line) === "phi").map(resultOf));
  }

  /** Whether a value can differ between turns. */
  varies(value: string): boolean {
    return value.startsWith("%") && this.#definitions.has(value);
  }

  /** Whether an address is only loaded again each turn, as a vertex's pointers are after a fence. */
  isSteadyAddress(value: string): boolean {
    const parts = reachable([value], (each) => this.#inputs(this.#lineOf(each)));
    return [...parts].every((each) => !this.varies(each) || STEADY.has(opcodeOf(this.#lineOf(each))));
  }

  /** The comparison that ends a loop whose number of turns is known when the loop starts. */
  countingTest(): string | undefined {
    const { latches, header, leaving } = this.loop;
    if (latches.length !== 1) return undefined;
    for (const branch of [latches[0], header].filter((block) => leaving.includes(block)).map(terminatorOf)) {
      const [compare] = this.#inputs(branch);
      const [tested, other] = this.#inputs(this.#lineOf(compare));
      if (opcodeOf(this.#lineOf(compare)) !== "icmp" || other !== undefined) continue;
      const isCounter = (phi: string): boolean =>
        this.#stepOf(phi) !== "" && [phi, this.#stepOf(phi)].includes(tested);
      if ([...this.#phis].some(isCounter)) return compare;
    }
    return undefined;
  }

  /** Whether some address moves by a constant step each turn, so that a tile's memory bounds the turns. */
  walksMemory(): boolean {
    const moving = this.moving((step) => BY_CONSTANT.test(step));
    return this.lines.some((line) => moving.has(accessOf(line)?.pointer ?? ""));
  }

  /** The values that move by the same step each turn. `accepts` is asked about the instruction that takes the step. */
  moving(accepts: (step: string) => boolean = () => true): Set<string> {
    const users = reversed(this.#definitions.keys(), (value) => this.#inputs(this.#lineOf(value)));
    const isAffine = (value: string): boolean =>
      AFFINE.has(opcodeOf(this.#lineOf(value))) &&
      // Strict aliasing cannot always keep a row's address out of the loop.
      this.#inputs(this.#lineOf(value)).filter((input) => opcodeOf(this.#lineOf(input)) !== "load").length ===
        1;
    return reachable(
      [...this.#phis].filter((phi) => this.#stepOf(phi) && accepts(this.#lineOf(this.#stepOf(phi)))),
      (value) => [...users(value)].filter(isAffine),
    );
  }

  /** Whether a branch or an address depends on what earlier turns computed, through any number of them. */
  isSteeredByState(): boolean {
    const inputs = (value: string): string[] => this.#inputs(this.#lineOf(value));
    const carried = [...this.#phis].filter((phi) => reachable(inputs(phi), inputs).has(phi));
    const steering = reachable(
      this.lines.filter((line) => !resultOf(line) || accessOf(line)).flatMap((line) => this.#inputs(line)),
      inputs,
    );
    return carried.some((phi) => steering.has(phi));
  }

  #lineOf(value: string | undefined): string {
    return (value && this.#definitions.get(value)) || "";
  }

  #inputs(line: string): string[] {
    return usesOf(line).filter((value) => this.varies(value));
  }

  /** The value that a phi of the header takes next, if that is the phi moved by a fixed amount; or "". */
  #stepOf(phi: string): string {
    const [next, ...others] = incomingOf(this.#lineOf(phi)).filter((value) => this.varies(value));
    const line = this.#lineOf(next);
    return others.length === 0 && STEPS.has(opcodeOf(line)) && this.#inputs(line).join() === phi ? next : "";
  }
}
