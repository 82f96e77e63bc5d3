/** Random tensors, drawn on the tiles in every run. */

import { FLOAT, PoplarError, type Sequence, type Tensor, UNSIGNED_INT } from "@emu/poplar";
import { checkShape, sameShape, showShape } from "@emu/poplar/internal";
import { expr, map, mapInPlace } from "@emu/popops";
import { normal, uniform } from "@emu/poprand";
import { mapTensorLinearly } from "@emu/poputil";
import { broadcastShapes } from "@emu/poputil/internal";
import { type AttributesOf, attr, intAttribute, invalidAttribute } from "../opx/attributes.js";
import { defineOp } from "../opx/definition.js";
import type { NodeWriter } from "../opx/node-writer.js";
import type { Opx } from "../opx/opx.js";
import { castTo, reshaped } from "../opx/shorthands.js";
import { type DataType, fromOnnxCode } from "../tensors/data-type.js";
import { Literal } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { convert } from "./elementwise/declare.js";
import { checkInRank, commonType } from "./inputs.js";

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

/** In training: which stream a node draws from, of those that its second input is the seed of. Stream 0 is the tiles' own. */
export const STREAM = "__stream";

/** From one replica's seed to the next: odd, and unlike the steps that a seed takes from one draw to the next. */
const REPLICA_STRIDE = 0x85ebca6b;

/** `seed`, made another on each replica but the first. */
export function seedOfReplica(opx: Opx<unknown>, seed: Tensor, prog: Sequence): Tensor {
  const [graph, debug] = [opx.graph(), opx.debugContext("replica")];
  if (graph.getReplicationFactor() === 1) return seed;
  const index = graph.addReplicationIndexConstant(debug);
  mapTensorLinearly(graph, index);
  return map(graph, expr.Add(expr._1, expr.Mul(expr._2, REPLICA_STRIDE)), [seed, index], prog, debug);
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
  const stream = opx.devicex.node.attributes.get(STREAM);
  // A value follows its tile, which must not depend on the rest of the model.
  if (stream || seed !== undefined) mapTensorLinearly(graph, reference);
  if (stream?.value)
    return distribution(
      graph,
      opx.getInTensor(1),
      Number(stream.value),
      reference,
      FLOAT,
      first,
      second,
      prog,
      debug,
    );
  if (seed === undefined) return distribution(graph, null, 0, reference, FLOAT, first, second, prog, debug);
  const key = graph.addVariable(UNSIGNED_INT, [2], opx.debugContext("seed"));
  mapTensorLinearly(graph, key);
  graph.setInitialValue(key, new Uint32Array(Float32Array.of(seed, 0).buffer));
  mapInPlace(graph, expr.Add(expr._1, 1), [key.slice(1, 2)], prog, debug);
  return distribution(graph, seedOfReplica(opx, key, prog), 0, reference, FLOAT, first, second, prog, debug);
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

const DROPOUT = { ratio: attr.float(0.5), seed: attr.int(), is_test: attr.int() };

/** `byDefault` says whether a node with no `training_mode` drops anything. The mask is of `shape`, and is broadcast. */
function dropout(
  opx: Opx<{ readonly ratio: number }>,
  nodes: NodeWriter,
  byDefault: boolean,
  shape: readonly number[] = opx.inShape(0),
): ModelTensor[] {
  const x = nodes.input(0);
  const maskType = opx.opset < 10 ? x.type : "bool";
  const isActive = opx.hasInput(2) ? Number(opx.getInValue(2).first()) !== 0 : byDefault;
  const ratio = isActive ? (opx.hasInput(1) ? Number(opx.getInValue(1).first()) : opx.attrs.ratio) : 0;
  if (ratio === 0) return [nodes.add("Identity", [x]), nodes.constant(Literal.of(maskType, x.dims, [1]))];
  if (!(ratio > 0 && ratio < 1))
    throw new PoplarError("invalid-argument", `Its ratio must be at least 0 and below 1, but is ${ratio}.`);
  commonType(opx, "floats", [0]);
  const isKept = nodes.add("GreaterOrEqual", [fractions(nodes, shape), nodes.scalar("float32", ratio)]);
  const kept = nodes.add("Where", [isKept, x, nodes.scalar(x.type, 0)]);
  return [nodes.add("Div", [kept, nodes.scalar(x.type, 1 - ratio)]), castTo(nodes, isKept, maskType)];
}

export const graphcoreRandomOps = {
  ShapedDropout: defineOp({
    attributes: { ...SHAPE, ratio: DROPOUT.ratio },
    expand: (opx, nodes) => dropout(opx, nodes, false).slice(0, 1),
    inTraining(opx, nodes) {
      const [{ shape }, dims] = [opx.attrs, opx.inShape(0)];
      if (sameShape(broadcastShapes("Its input and its shape", [dims, shape]), dims))
        return dropout(opx, nodes, true, shape);
      throw invalidAttribute(
        "shape",
        `is ${showShape(shape)}, which does not broadcast to the input's ${showShape(dims)}.`,
      );
    },
  }),
};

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
    attributes: DROPOUT,
    expand: (opx, nodes) => dropout(opx, nodes, false),
    inTraining: (opx, nodes) => dropout(opx, nodes, !opx.attrs.is_test),
  }),

  Multinomial: defineOp({
    since: 7,
    attributes: { ...COMMON, sample_size: attr.int(1) },
    expand(opx, nodes) {
      commonType(opx, "floats");
      checkInRank(opx, 0, "input", 2);
      const [batch, classes] = opx.inShape(0);
      const samples = intAttribute(opx.attrs, "sample_size", 0, Infinity);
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
