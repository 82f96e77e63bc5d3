/** Checks what a run is fed against what the model declares. */

import { PoplarError } from "@emu/poplar";
import { checkShape, didYouMean, isHostData, product, show, showShape } from "@emu/poplar/internal";
import type { Dim } from "../../ir/model.js";
import type { DataType } from "../../tensors/data-type.js";
import { toLiteral } from "../../tensors/host-tensor.js";
import { Literal } from "../../tensors/literal.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { type Batching, leadingDims } from "./data-flow.js";

/** One of a model's inputs or outputs, as it is declared. */
export interface TensorDeclaration {
  readonly name: string;
  readonly type: DataType | undefined;
  /** Each a size, a symbolic name, or `undefined` for any size. Without a list, the rank is free too. */
  readonly dims: readonly Dim[] | undefined;
}

/** What a program is compiled for. */
export interface Signature {
  readonly inputs: ReadonlyMap<string, ModelTensor>;
  /** The feeds whose elements decided a shape. */
  readonly decisive: ReadonlyMap<string, Literal>;
}

function showDims(dims: readonly Dim[]): string {
  return `[${dims.map((dim) => (dim === undefined ? "?" : show(dim))).join(", ")}]`;
}

/** The type and the shape of an input that the model fixes, with the sizes of its symbolic dims from `sizes`. */
export function fixedInfo(
  { name, type, dims }: TensorDeclaration,
  sizes: ReadonlyMap<string, number>,
): { type: DataType; dims: number[] } {
  const bound = dims?.map((dim) => (typeof dim === "string" ? (sizes.get(dim) ?? dim) : dim));
  if (type && bound?.every((dim) => typeof dim === "number"))
    return { type, dims: checkShape(`The input ${show(name)}`, bound) };
  throw new PoplarError(
    "unbound-dim",
    `The input ${show(name)} has ${type && bound ? `unbound dims, ${showDims(bound)}` : "no declared type and shape"}. Give the session an inputShapeInfo for the input. In TypeScript, the option dims or the feeds of run() can bind them too.`,
  );
}

/** A double that float cannot hold would become an infinity, and every result from it would be wrong. */
function checkFitsFloat(what: string, literal: Literal): void {
  const values = literal.storage() as Float64Array;
  const index = values.findIndex((value) => Number.isFinite(value) && !Number.isFinite(Math.fround(value)));
  if (index >= 0)
    throw new PoplarError(
      "value-out-of-range",
      `${what} has ${values[index]} at element ${index}, and the IPU computes float64 in float, which ends at 3.4e38. Scale it down, or give an infinity.`,
    );
}

/** Converts between the integers of 32 and of 64 bits. */
export function withWidthOf(what: string, literal: Literal, type: DataType | undefined): Literal {
  const family = (each: string): string => each.replace(/int(32|64)$/, "int");
  if (!type || type === literal.type || family(type) !== family(literal.type)) return literal;
  const values = literal.values();
  const converted = Literal.of(type, literal.dims, values);
  const index = Array.from(converted.values()).findIndex((value, i) => Number(value) !== Number(values[i]));
  if (index < 0) return converted;
  throw new PoplarError(
    "value-out-of-range",
    `${what} has ${values[index]} at element ${index}, which does not fit the model's ${type}.`,
  );
}

/** PopART counts an array's elements and ignores its shape. */
function asPopartTakes(
  what: string,
  given: Literal,
  type: DataType | undefined,
  dims: readonly Dim[] | undefined,
): Literal {
  const literal = withWidthOf(what, given, type);
  const isFixed = dims?.every((dim) => typeof dim === "number");
  return isFixed && product(dims as number[]) === literal.length
    ? literal.reshape(dims as number[])
    : literal;
}

function describeLead({ batchesPerStep, accumulationFactor, replicas }: Batching): string {
  const counted = [
    ...(batchesPerStep > 1 ? ["the batches of a step"] : []),
    ...(accumulationFactor > 1 ? [`the micro-batches of ${batchesPerStep > 1 ? "each" : "a step"}`] : []),
    ...(replicas > 1 ? ["the replicas"] : []),
  ];
  const first = ["dimension counts", "two dimensions count", "three dimensions count"][counted.length - 1];
  return first ? `, where the first ${first} ${counted.join(", ").replace(/, (?!.*, )/, ", and ")}` : "";
}

export class FeedChecker {
  constructor(
    private readonly required: readonly TensorDeclaration[],
    /** Inputs that have an initializer, which a feed may replace. */
    private readonly optional: readonly TensorDeclaration[],
    private readonly sizes: ReadonlyMap<string, number>,
    private readonly batching: Batching,
    /** With PopART's rules: the inputs that nothing reads, which need no feed and may have one. */
    private readonly unread?: ReadonlySet<string>,
  ) {}

  /** Each feed, in the model's order, with the leading dimensions first. */
  check(feeds: unknown): Map<string, Literal> {
    if (typeof feeds !== "object" || feeds === null || Array.isArray(feeds))
      throw new PoplarError(
        "invalid-argument",
        `run takes an object of host tensors by input name, not ${show(feeds)}.`,
      );
    const given = new Map(Object.entries(feeds).filter(([name]) => !this.unread?.has(name)));
    const inputs = [...this.required, ...this.optional.filter(({ name }) => given.has(name))];
    const names = new Set(inputs.map(({ name }) => name));
    const extra = [...given.keys()].find((name) => !names.has(name));
    if (extra !== undefined)
      throw new PoplarError(
        "unknown-input",
        `The model has no input ${show(extra)}.${didYouMean(extra, names)}`,
      );
    const missing = [...names].filter((name) => given.get(name) === undefined);
    if (missing.length > 0)
      throw new PoplarError(
        "missing-input",
        `There is no feed for the input${missing.length > 1 ? "s" : ""} ${missing.map(show).join(", ")}.`,
      );
    const bound = new Map([...this.sizes].map(([symbol, size]) => [symbol, { size, by: "the option dims" }]));
    return new Map(inputs.map((input) => [input.name, this.#checkFeed(input, given.get(input.name), bound)]));
  }

  /** A step's inputs as feeds: one that is only its elements gets the declared type and shape. */
  withShapes(inputs: Readonly<Record<string, unknown>>): Record<string, unknown> {
    const entries = Object.entries(inputs ?? {}).map(([name, data]) => {
      const input = [...this.required, ...this.optional].find((each) => each.name === name);
      if (!input || !isHostData(data)) return [name, data];
      const { type, dims } = fixedInfo(input, this.sizes);
      return [name, { type, data, dims: [...leadingDims(this.batching), ...dims] }];
    });
    return Object.fromEntries(entries);
  }

  #checkFeed(
    { name, type, dims }: TensorDeclaration,
    feed: unknown,
    bound: Map<string, { size: number; by: string }>,
  ): Literal {
    const what = `The feed ${show(name)}`;
    const lead = leadingDims(this.batching);
    const given = toLiteral(what, feed);
    const literal = this.unread ? asPopartTakes(what, given, type, dims && [...lead, ...dims]) : given;
    // NumPy and ONNX's own test files have no other way to say bfloat16.
    const isBits =
      (type === "bfloat16" && literal.type === "uint16") ||
      (this.unread && type?.startsWith("float8") && literal.type === "uint8");
    if (type && type !== literal.type && !isBits)
      throw new PoplarError("type-mismatch", `${what} is ${literal.type}, but the model takes ${type}.`);
    if (literal.type === "float64") checkFitsFloat(what, literal);
    const expected = [...lead, ...(dims ?? literal.dims.slice(lead.length))];
    if (
      expected.length !== literal.dims.length ||
      expected.some((dim, axis) => typeof dim === "number" && dim !== literal.dims[axis])
    ) {
      const note = describeLead(this.batching);
      throw new PoplarError(
        "shape-mismatch",
        `${what} has the dims ${showShape(literal.dims)}, but the model takes ${showDims(expected)}${note}.`,
      );
    }
    for (const [axis, dim] of expected.entries()) {
      // Some exporters give every free dimension one name.
      if (typeof dim !== "string" || expected.indexOf(dim) !== expected.lastIndexOf(dim)) continue;
      const { size, by } = bound.get(dim) ?? { size: literal.dims[axis], by: `the feed ${show(name)}` };
      if (size !== literal.dims[axis])
        throw new PoplarError(
          "shape-mismatch",
          `${what} makes the dim ${show(dim)} ${literal.dims[axis]}, but ${by} makes it ${size}.`,
        );
      bound.set(dim, { size, by });
    }
    return new Literal(type ?? literal.type, literal.dims, literal.bytes);
  }
}
