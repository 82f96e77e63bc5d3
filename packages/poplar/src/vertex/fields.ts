import { PoplarError, show } from "../base/errors.js";
import { option, parseOptions } from "../base/options.js";
import { checkDeviceType, Type } from "../target/type.js";

/** What a vertex may do with a field. `state` is a value that is set when the graph is built. */
export type Access = "input" | "output" | "inout" | "state";
/** One element, a row of them, or several rows. */
export type Form = "scalar" | "vector" | "list";

/** A `Vector` or `VectorList` of a type, waiting to be made an edge or a `Field`. */
export class ArrayOf<F extends Form = Form, V extends number | bigint = number | bigint> {
  /** @internal */
  constructor(
    readonly form: F,
    readonly type: Type<V>,
    readonly align: number,
  ) {}
}

/** The declaration of one field of a vertex. */
export class FieldSpec<
  A extends Access = Access,
  F extends Form = Form,
  V extends number | bigint = number | bigint,
> {
  /** @internal */
  constructor(
    readonly access: A,
    readonly form: F,
    readonly type: Type<V>,
    /** In bytes. */
    readonly align: number,
  ) {}
}

/** A vertex's fields, by name. */
export type Fields = Readonly<Record<string, FieldSpec>>;

/** The name of the field, if a vertex has it, that is connected to the metadata of an edge of quarters. */
export const metadataFieldOf = (edge: string): string => `${edge}.metadata`;

/** Options of a `Vector` or `VectorList`. */
export interface VectorOptions {
  /** The least alignment of each row's first element, in bytes: a power of two. */
  readonly align?: number;
}

function arrayOf<F extends Form, V extends number | bigint>(
  form: F,
  type: Type<V>,
  options: VectorOptions | undefined,
): ArrayOf<F, V> {
  const { size } = checkDeviceType("A vector's element type", type);
  const { align } = parseOptions("Vector", options, { align: option.integer(size, 1, 1024) });
  if ((align & (align - 1)) !== 0)
    throw new PoplarError("invalid-option", `Vector: align must be a power of two, not ${align}.`);
  return new ArrayOf(form, type, Math.max(align, size));
}

/** A row of elements. */
export function Vector<V extends number | bigint>(
  type: Type<V>,
  options?: VectorOptions,
): ArrayOf<"vector", V>;
/** Any number of edges, as in `Vector(Input(Vector(FLOAT)))`. */
export function Vector<A extends Exclude<Access, "state">, V extends number | bigint>(
  edge: FieldSpec<A, "scalar" | "vector", V>,
): FieldSpec<A, "list", V>;
export function Vector(of: Type | FieldSpec, options?: VectorOptions): ArrayOf | FieldSpec {
  if (!(of instanceof FieldSpec)) return arrayOf("vector", of, options);
  if (of.access !== "state" && of.form !== "list") return new FieldSpec(of.access, "list", of.type, of.align);
  throw new PoplarError(
    "invalid-vertex",
    "Vector takes a type, or an Input, Output or InOut of at most one dimension.",
  );
}

/** Rows that may differ in length. */
export function VectorList<V extends number | bigint>(
  type: Type<V>,
  options?: VectorOptions,
): ArrayOf<"list", V> {
  return arrayOf("list", type, options);
}

/** Declares a field, from a type or from a `Vector` or `VectorList` of one. */
export interface FieldMaker<A extends Access> {
  <V extends number | bigint>(type: Type<V>): FieldSpec<A, "scalar", V>;
  <F extends Form, V extends number | bigint>(array: ArrayOf<F, V>): FieldSpec<A, F, V>;
}

function maker<A extends Access>(name: string, access: A): FieldMaker<A> {
  return ((of: Type | ArrayOf): FieldSpec => {
    if (of instanceof Type)
      return new FieldSpec(access, "scalar", checkDeviceType(`${name}'s type`, of), of.size);
    if (of instanceof ArrayOf && (access !== "state" || of.form === "vector"))
      return new FieldSpec(access, of.form, of.type, of.align);
    throw new PoplarError("invalid-vertex", `${name} takes a type or a Vector of one, not ${show(of)}.`);
  }) as FieldMaker<A>;
}

/** An edge that the vertex only reads. */
export const Input: FieldMaker<"input"> = maker("Input", "input");
/** An edge that the vertex writes. What it held before is lost, so an element that it skips is undefined. */
export const Output: FieldMaker<"output"> = maker("Output", "output");
/** An edge that the vertex reads and writes. */
export const InOut: FieldMaker<"inout"> = maker("InOut", "inout");
/** A value in the vertex's own state, given by `setInitialValue` or in the connection list. */
export const Field: FieldMaker<"state"> = maker("Field", "state");
