/** Which functions can run which. A function whose address is taken counts as called by whatever takes the address. */
import { depthFirst, type Edges, reachable, reversed } from "./graphs.js";
import { type IrFunction, linesOf, type Module } from "./module.js";
import { NAME } from "./syntax.js";

/** A symbol; and first, the strings that must be passed over. */
const SYMBOL = new RegExp(`c"[^"]*"|@(${NAME})`, "g");

export function symbolsIn(text: string): string[] {
  return [...text.matchAll(SYMBOL)].flatMap((match) => match[1] ?? []);
}

export class CallGraph {
  readonly uses: Edges<string>;
  readonly #users: Edges<string>;

  constructor(private readonly module: Module) {
    const texts = module.variables();
    for (const fn of module.functions.values()) texts.set(fn.name, linesOf(fn).join("\n"));
    const used = new Map([...texts].map(([name, text]) => [name, new Set(symbolsIn(text))]));
    this.uses = (name) => used.get(name) ?? [];
    this.#users = reversed(used.keys(), this.uses);
  }

  /** The defined functions that `roots` can run, and those among `roots`. */
  functionsFrom(roots: Iterable<string>): IrFunction[] {
    return [...reachable(roots, this.uses)].flatMap((name) => this.module.functions.get(name) ?? []);
  }

  /** The symbols that can lead to any of `targets`, and `targets` themselves. */
  reaching(targets: Iterable<string>): Set<string> {
    return reachable(targets, this.#users);
  }

  /** The symbols that can lead back to themselves. */
  recursive(): Set<string> {
    const { backEdges } = depthFirst(this.module.functions.keys(), this.uses);
    const found = new Set<string>();
    for (const head of new Set(backEdges.map(([, to]) => to))) {
      const callers = this.reaching([head]);
      for (const name of reachable([head], this.uses)) if (callers.has(name)) found.add(name);
    }
    return found;
  }
}
