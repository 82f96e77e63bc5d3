/** C++ as a language of the server: finds what each of the headers' names stands for. */
import * as gcl from "@emu/gcl";
import * as popdist from "@emu/popdist";
import * as poplar from "@emu/poplar";
import { Interval, PoplarError, Sequence, Type } from "@emu/poplar";
import * as poplin from "@emu/poplin";
import * as popnn from "@emu/popnn";
import * as popops from "@emu/popops";
import * as poprand from "@emu/poprand";
import * as poputil from "@emu/poputil";
import type { Callable, Language } from "../bridge/server.js";
import { tableOf } from "../common/bindings.js";
import { describeError } from "./exceptions.js";
import { GCL } from "./gcl.js";
import { POPDIST } from "./popdist.js";
import { CODELETS } from "./poplar/codelets.js";
import { ENGINE } from "./poplar/engine.js";
import { GRAPH } from "./poplar/graph.js";
import { SUPPORT } from "./poplar/support.js";
import { TARGET } from "./poplar/target.js";
import { POPLIN } from "./poplin.js";
import { POPNN } from "./popnn.js";
import { EXPR } from "./popops/expr.js";
import { PARAMS } from "./popops/params.js";
import { POPLIBS_RULES } from "./popops/rules.js";
import { POPUTIL } from "./poputil.js";

/** The packages, by their C++ namespaces. */
export const LIBRARIES: Readonly<Record<string, object>> = {
  poplar,
  poputil,
  popops,
  poplin,
  popnn,
  poprand,
  gcl,
  popdist,
};

export const BINDINGS = tableOf([
  SUPPORT,
  TARGET,
  GRAPH,
  CODELETS,
  ENGINE,
  ...POPUTIL,
  EXPR,
  PARAMS,
  POPLIBS_RULES,
  POPLIN,
  POPNN,
  GCL,
  POPDIST,
]);

type Scope = Record<string, unknown> & { prototype?: Record<string, unknown> };

/** The export that has a call's name. C++ namespaces that a package lacks, such as `program`, are passed over. */
function findExport(name: string): Callable | undefined {
  const [path, method] = name.split(".");
  const [library, ...scopes] = path.split("::");
  const last = method === undefined ? scopes.pop() : undefined;
  const owner = scopes.reduce<Scope>(
    (outer, scope) => (outer[scope] ?? outer) as Scope,
    LIBRARIES[library] as Scope,
  );
  if (last === undefined)
    return typeof owner.prototype?.[method] === "function"
      ? (self, ...args) => (self as Record<string, Callable>)[method](...args)
      : undefined;
  if (typeof owner === "function" && last === scopes.at(-1))
    return (...args) => Reflect.construct(owner, args);
  return typeof owner[last] === "function" ? (owner[last] as Callable).bind(owner) : undefined;
}

function resolve(name: string): Callable {
  const callable = BINDINGS.calls.get(name) ?? findExport(name);
  if (!callable) throw new TypeError(`Nothing is bound to ${name}.`);
  if (!name.includes(".")) return callable;
  return (...args) => {
    if (args[0] !== undefined) return callable(...args);
    const [owner, method] = name.split(".");
    throw new PoplarError(
      "invalid-argument",
      `${method} was called on a ${owner} that was default-constructed or moved from. Assign one to it first.`,
    );
  };
}

export const CPP: Language = {
  resolve,
  describe: describeError,
  finish: popdist.finalizeBackend,
  revive: BINDINGS.revive,
  flatten(object) {
    if (object instanceof Type) return object.name;
    return object instanceof Interval ? object.toJSON() : object;
  },
  assign(lent, value) {
    if (lent instanceof Sequence) lent.assign(value as Sequence);
    else if (lent instanceof Uint8Array) lent.set(value as Uint8Array);
    else if (Array.isArray(lent)) lent.splice(0, lent.length, ...(value as unknown[]));
  },
};
