import { PoplarError, show } from "../base/errors.js";
import { didYouMean } from "../base/nearest.js";
import type { FieldSpec, Fields } from "./fields.js";
import { type VertexKind, VertexType } from "./vertex-type.js";

/** Elements in tile memory that a vertex may read. It is valid only during `compute`. */
export interface InputEdge<V = number> extends Iterable<V> {
  readonly [index: number]: V;
  readonly length: number;
  /** A view of the elements from `begin` up to `end`. */
  subarray(begin?: number, end?: number): InputEdge<V>;
}

/** Elements in tile memory that a vertex may read and write. It is valid only during `compute`. */
export interface Edge<V = number> extends InputEdge<V> {
  [index: number]: V;
  subarray(begin?: number, end?: number): Edge<V>;
}

type Row<A, V> = A extends "input" ? InputEdge<V> : Edge<V>;

type FieldValue<S> =
  S extends FieldSpec<infer A, infer F, infer V>
    ? F extends "list"
      ? readonly Row<A, V>[]
      : [A, F] extends ["state", "scalar"]
        ? V
        : Row<A, V>
    : never;

/** What `compute` gets: an edge, a list of edges or a value for each field. */
export type VertexFields<F extends Fields> = { -readonly [K in keyof F]: FieldValue<F[K]> };

/** Which of a multi vertex's workers is running. */
export interface WorkerContext {
  readonly workerId: number;
  readonly numWorkers: number;
}

/** How a supervisor vertex starts its tile's workers. */
export interface Supervisor {
  /** Starts `worker` on the next free worker. What it writes is certain only after `sync()`. */
  run<F extends Fields>(worker: VertexType<F>, fields: VertexFields<F>): void;
  /** Starts `worker` on all six, with the same fields or one set each. No worker may be active. */
  runAll<F extends Fields>(worker: VertexType<F>, fields: VertexFields<F> | readonly VertexFields<F>[]): void;
  /** Waits for every worker. */
  sync(): void;
}

/** A vertex written in TypeScript. */
export interface VertexDefinition<F extends Fields, K extends VertexKind> {
  readonly name: string;
  /** `"vertex"` unless given. */
  readonly kind?: K;
  readonly fields: F;
  /** Such as `"elem(*src) != elem(*dst)"`. */
  readonly constraints?: readonly string[];
  /** Returning `false` fails the run. */
  compute(fields: VertexFields<F>, context: K extends "supervisor" ? Supervisor : WorkerContext): unknown;
  /** An estimate, made before each run: worker cycles for a plain vertex, tile cycles for the other kinds. */
  cycles?(fields: VertexFields<F>): number;
}

const KEYS = ["name", "kind", "fields", "constraints", "compute", "cycles"];

/** Defines a vertex type, to pass to `graph.addVertex`. */
export function defineVertex<const F extends Fields, K extends VertexKind = "vertex">(
  definition: VertexDefinition<F, K>,
): VertexType<F> {
  if (
    typeof definition?.compute !== "function" ||
    !["function", "undefined"].includes(typeof definition.cycles)
  ) {
    throw new PoplarError(
      "invalid-vertex",
      `The vertex ${show(definition?.name)} needs a compute function; cycles, if given, is one too.`,
    );
  }
  const unknown = Object.keys(definition).find((key) => !KEYS.includes(key));
  if (unknown !== undefined)
    throw new PoplarError(
      "invalid-vertex",
      `defineVertex does not take ${show(unknown)}.${didYouMean(unknown, KEYS)}`,
    );
  const { name, kind = "vertex", fields, constraints = [], compute, cycles } = definition;
  return new VertexType(name, kind, fields, constraints, { language: "typescript", compute, cycles });
}
