import type { Callable } from "../bridge/server.js";

/** What stands between a language's calls and the libraries, where the two differ. Everything else is called as it is. */
export interface Bindings {
  /** By the name that crosses: `popops::add`, `poplar::Graph::Graph` for a constructor, or `Session.run` for a method. */
  readonly calls?: Readonly<Record<string, (...args: never[]) => unknown>>;
  /** By the name of an enum or a record, what turns its enumerator's name or its fields into the libraries' value. */
  readonly types?: Readonly<Record<string, (value: never) => unknown>>;
}

/** All of one language's bindings. */
export interface BindingTable {
  readonly calls: ReadonlyMap<string, Callable>;
  readonly types: ReadonlyMap<string, Callable>;
  /** A value whose type has no binding stays as it is. */
  readonly revive: (type: string, value: unknown) => unknown;
}

export function tableOf(bindings: readonly Bindings[]): BindingTable {
  const [calls, types] = (["calls", "types"] as const).map(
    (part) => new Map(bindings.flatMap((each) => Object.entries(each[part] ?? {}) as [string, Callable][])),
  );
  return {
    calls,
    types,
    revive(type, value) {
      const convert = types.get(type);
      return convert ? convert(value) : value;
    },
  };
}
