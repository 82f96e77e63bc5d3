/** Random tensors, drawn on the tiles in every run. */
import { FLOAT, PoplarError, type Sequence, type Tensor, UNSIGNED_INT } from "@emu/poplar";
import { checkInteger, checkShape } from "@emu/poplar/internal";
import { expr, mapInPlace } from "@emu/popops";
import { normal, uniform } from "@emu/poprand";
import { mapTensorLinearly } from "@emu/poputil";
import { type AttributesOf, attr, invalidAttribute } from "../opx/attributes.js";
import { defineOp } from "../opx/definition.js";
import type { NodeWriter } from "../opx/node-writer.js";
import type { Opx } from "../opx/opx.js";
import { castTo, reshaped } from "../opx/shorthands.js";
import { type DataType, fromOnnxCode } from "../tensors/data-type.js";
import { Literal } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { commonType, convert } from "./elementwise/declare.js";
import { checkInShape } from "./indexing/rows.js";

const COMMON = { dtype: attr.typeCode(), seed: attr.float() };
const NORMAL = { ...COMMON, mean: attr.float(0), scale: attr.float(1) };
const UNIFORM = { ...COMMON, low: attr.float(0), high: attr.float(1) };
const SHAPE = { shape: attr.ints().required() };

type RandomOpx = Opx<AttributesOf<typeof COMMON>>;

/** The types that can be drawn, each with the gap between 1 and the next value. */
const EPSILONS: Partial<Record<DataType, number>> = {
  float32: 2 ** -23,
  float64: 2 ** -23,
  float16: 2 ** -10,
  bfloat16: 2 ** -7,
};

function typeOf({ attrs }: RandomOpx, fallback: DataType, allowed?: readonly string[]): DataType {
  const type = attrs.dtype === undefined ? fallback : fromOnnxCode("Its dtype", attrs.dtype);
  if (!allowed || allowed.includes(type)) return type;
  throw invalidAttribute("dtype", `must be one of ${allowed.join(", ")}, but the result would be ${type}.`);
}

function floatTypeOf(opx: RandomOpx): DataType {
  return typeOf(opx, opx.hasInput(0) ? opx.inType(0) : "float32", Object.keys(EPSILONS));
}

/** A node with a seed has a stream of its own, keyed by the seed and a count of its draws. Others use the tiles'. */
function draw(
  opx: RandomOpx,
  prog: Sequence,
  shape: readonly number[],
  distribution: typeof normal,
  [first, second]: readonly number[],
): Tensor {
  const [graph, debug, { seed }] = [opx.graph(), opx.debugContext(), opx.attrs];
  const reference = opx.addVariable("float32", checkShape("Its shape", shape));
  if (seed === undefined) return distribution(graph, null, 0, reference, FLOAT, first, second, prog, debug);
  const key = graph.addVariable(UNSIGNED_INT, [2], opx.debugContext("seed"));
  // A value follows its tile, which must not depend on the rest of the model.
  for (const t of [key, reference]) mapTensorLinearly(graph, t);
  graph.setInitialValue(key, new Uint32Array(Float32Array.of(seed, 0).buffer));
  mapInPlace(graph, expr.Add(expr._1, 1), [key.slice(1, 2)], prog, debug);
  return distribution(graph, key, 0, reference, FLOAT, first, second, prog, debug);
}

function growNormal(opx: Opx<AttributesOf<typeof NORMAL>>, prog: Sequence, shape: readonly number[]): void {
  const { mean, scale } = opx.attrs;
  if (!(scale >= 0)) throw invalidAttribute("scale", `must not be negative, but is ${scale}.`);
  const type = floatTypeOf(opx);
  opx.setOutExpr(0, ([x]) => convert(x, type), [draw(opx, prog, shape, normal, [mean, scale])], type);
}

function growUniform(opx: Opx<AttributesOf<typeof UNIFORM>>, prog: Sequence, shape: readonly number[]): void {
  const { low, high } = opx.attrs;
  if (!(low <= high)) throw invalidAttribute("high", `must be at least low, ${low}, but is ${high}.`);
  const type = floatTypeOf(opx);
  // Rounding must not reach `high`: models turn a draw into an index.
  const most = Math.max(low, high - Math.abs(high) * (EPSILONS[type] as number));
  const values = draw(opx, prog, shape, uniform, [low, high]);
  opx.setOutExpr(0, ([x]) => convert(expr.Min(x, most), type), [values], type);
}

/** Floats strictly between 0 and 1, from the seed of the node that is expanded. */
function fractions(nodes: NodeWriter, shape: readonly number[]): ModelTensor {
  return nodes.add("RandomUniform", [], { shape, ...nodes.own("seed") });
}

export const randomOps = {
  RandomNormal: defineOp({
    inputs: 0,
    attributes: { ...NORMAL, ...SHAPE },
    random: true,
    grow: (opx, prog) => growNormal(opx, prog, opx.attrs.shape),
  }),
  RandomNormalLike: defineOp({
    attributes: NORMAL,
    random: true,
    grow: (opx, prog) => growNormal(opx, prog, opx.inShape(0)),
  }),
  RandomUniform: defineOp({
    inputs: 0,
    attributes: { ...UNIFORM, ...SHAPE },
    random: true,
    grow: (opx, prog) => growUniform(opx, prog, opx.attrs.shape),
  }),
  RandomUniformLike: defineOp({
    attributes: UNIFORM,
    random: true,
    grow: (opx, prog) => growUniform(opx, prog, opx.inShape(0)),
  }),

  Bernoulli: defineOp({
    since: 15,
    attributes: COMMON,
    expand(opx, nodes) {
      const type = typeOf(opx, commonType(opx, "floats"));
      const succeeds = nodes.add("Less", [
        fractions(nodes, opx.inShape(0)),
        castTo(nodes, nodes.input(0), "float32"),
      ]);
      return [castTo(nodes, succeeds, type)];
    },
  }),

  Dropout: defineOp({
    inputs: [1, 3],
    outputs: [1, 2],
    attributes: { ratio: attr.float(), seed: attr.int(), is_test: attr.int() },
    expand(opx, nodes) {
      const [x, given] = [nodes.input(0), nodes.inputs[1]];
      const isTraining = opx.hasInput(2) && Number(opx.getInValue(2).first()) !== 0;
      const ratio = isTraining ? (given ? Number(opx.getInValue(1).first()) : 0.5) : 0;
      if (ratio === 0)
        return [
          nodes.add("Identity", [x]),
          nodes.constant(Literal.of(opx.opset < 10 ? x.type : "bool", x.dims, [1])),
        ];
      if (!(ratio > 0 && ratio < 1))
        throw new PoplarError(
          "invalid-argument",
          `Its ratio must be at least 0 and below 1, but is ${ratio}.`,
        );
      commonType(opx, "floats", [0]);
      const isKept = nodes.add("GreaterOrEqual", [fractions(nodes, x.dims), nodes.scalar("float32", ratio)]);
      const kept = nodes.add("Where", [isKept, x, nodes.scalar(x.type, 0)]);
      return [nodes.add("Div", [kept, nodes.scalar(x.type, 1 - ratio)]), isKept];
    },
  }),

  Multinomial: defineOp({
    since: 7,
    attributes: { ...COMMON, sample_size: attr.int(1) },
    expand(opx, nodes) {
      commonType(opx, "floats");
      checkInShape(opx, 0, "input", [undefined, undefined]);
      const [batch, classes] = opx.inShape(0);
      const samples = checkInteger(
        "Its sample_size",
        opx.attrs.sample_size,
        0,
        Infinity,
        "invalid-attribute",
      );
      // With Gumbel noise, −log(−log u), on each logit, a class is the largest with just its probability.
      const noise = ["Log", "Neg", "Log"].reduce(
        (t, step) => nodes.add(step, [t]),
        fractions(nodes, [batch, samples, classes]),
      );
      const logits = reshaped(nodes, castTo(nodes, nodes.input(0), "float32"), [batch, 1, classes]);
      const winners = nodes.add("ArgMax", [nodes.add("Sub", [logits, noise])], { axis: 2, keepdims: 0 });
      return [castTo(nodes, winners, typeOf(opx, "int32", ["int32", "int64"]))];
    },
  }),
};
