/** Element-wise operators, products, and the layers that treat the entries of a bounded axis one by one. */

import { range } from "@emu/poplar/internal";
import { paddedOf, SIZE_LISTS, type Size, sizesOf } from "../../ir/compound.js";
import { isConstant } from "../../ir/typed.js";
import { mismatch } from "../../ops/inputs.js";
import { parseEquation } from "../../ops/linear/einsum.js";
import { normalizeAxes } from "../../opx/opx.js";
import { isSame } from "../../padding/arithmetic.js";
import { isFloat } from "../../tensors/data-type.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { type BoundedNode, forEach, type Rule } from "./rule.js";

/** These make no NaN and no infinity, whatever the padding holds. */
const HARMLESS = new Set(
  `Abs Neg Sign Floor Ceil Round Relu Min Max Clip Where IsNaN IsInf Equal Less LessOrEqual Greater
  GreaterOrEqual`.split(/\s+/),
);
/** An ordinary operand of these can spoil the padding too: the sum of no entries is a divisor of 0. */
const DIVIDING = new Set(["Div", "Mod", "Pow"]);

export const elementwise: Rule = (node) => {
  const { inputs } = node.nodes;
  const { type } = node.op;
  const sizes = node.broadcastShapes(inputs.flatMap((input) => (input ? [sizesOf(input)] : [])));
  const operands = inputs.map((input, index) => {
    if (!input) return undefined;
    const fitted = node.fitAll(input, sizes, true);
    if (HARMLESS.has(type) || !(isFloat(input.type) || type === "Cast")) return fitted;
    const isSpread = DIVIDING.has(type) && !isConstant(input);
    const spread = isSpread ? node.nodes.add("Expand", [paddedOf(fitted), node.bounds(sizes)]) : undefined;
    // Every function is finite at 1, but Atanh and a quotient by a tiny constant.
    const harmless = type === "Atanh" || (type === "Div" && index === 0) ? 0 : 1;
    return node.fill(spread ? node.bound(spread, sizes) : fitted, harmless);
  });
  return node.addAs(sizes, ...operands);
};

/** For an operator that combines entries only along the axes that `mixed` gives, and keeps the others in place. */
function layer(mixed: (node: BoundedNode, all: number[]) => readonly number[], harmless = 0): Rule {
  return (node) => {
    node.checkFixed(node.x, mixed(node, range(node.x.dims.length)));
    return node.addKeepingAxes(node.fill(node.x, harmless));
  };
}

const overBatch = layer((_, all) => all.slice(1));

/** A product whose rows are the first input's, if input `index` is a matrix. */
function byMatrix(index: number): Rule {
  return layer((node, all) => (node.nodes.input(index).dims.length === 2 ? all.slice(-1) : all));
}

/** For an expansion that writes no size into its nodes. Those nodes then have rules of their own. */
const byExpansion: Rule = (node) => node.addWith(node.nodes.inputs);

/** Of two sizes that must be equal, the one to go by. */
function commonSize(a: Size, b: Size): Size {
  return typeof b === "number" ? b : a;
}

const matMul: Rule = (node) => {
  const [a, b] = [node.x, node.nodes.input(1)];
  const [left, right] = [sizesOf(a), sizesOf(b)];
  if (left.length === 0 || right.length === 0) throw mismatch("Its inputs must not be scalars.");
  const depthAxes = [left.length - 1, Math.max(0, right.length - 2)];
  const depth = commonSize(left[depthAxes[0]], right[depthAxes[1]]);
  const batch = node.broadcastShapes([left.slice(0, -2), right.slice(0, -2)]);
  const operands = [a, b].map((x, i) => {
    const spread = node.fitAll(x, [...batch, ...sizesOf(x).slice(-2)], true);
    return node.fill(node.fit(spread, depthAxes[i], depth), 0);
  });
  return node.addAs([...batch, ...left.slice(-2, -1), ...right.slice(1).slice(-1)], ...operands);
};

const gemm: Rule = (node) => {
  const [a, b, c] = [node.x, node.nodes.input(1), node.nodes.inputs[2]];
  if (a.dims.length !== 2 || b.dims.length !== 2)
    throw mismatch("Its first two inputs must be matrices. Flatten them first.");
  const depthAxes = [node.attribute("transA") ? 0 : 1, node.attribute("transB") ? 1 : 0];
  const depth = commonSize(sizesOf(a)[depthAxes[0]], sizesOf(b)[depthAxes[1]]);
  const sizes = [a, b].map((x, i) => sizesOf(x)[1 - depthAxes[i]]);
  const operands = [a, b].map((x, i) => node.fill(node.fit(x, depthAxes[i], depth), 0));
  return node.addAs(sizes, ...operands, c && node.fill(node.fitAll(c, sizes, true), 0));
};

const einsum: Rule = (node) => {
  const inputs = node.nodes.inputs.map((_, index) => node.nodes.input(index));
  const { inputs: terms, output } = parseEquation(
    node.attribute("equation"),
    inputs.map(({ dims }) => dims.length),
  );
  const sizeOf = (label: string): Size => {
    const uses = inputs.flatMap((input, i) => sizesOf(input).filter((_, axis) => terms[i][axis] === label));
    return node.broadcastShapes(uses.map((size) => [size]))[0];
  };
  const operands = inputs.map((input, i) => node.fill(node.fitAll(input, terms[i].map(sizeOf), true), 0));
  return node.addAs(output.map(sizeOf), ...operands);
};

const resize: Rule = (node) => {
  const { x, nodes } = node;
  const rank = x.dims.length;
  const axes = normalizeAxes(node.attribute<number[] | undefined>("axes") ?? range(rank), rank);
  const [roi, scales, wanted] =
    node.op.type === "Resize" && node.op.opset >= 11 ? nodes.inputs.slice(1) : [undefined, nodes.inputs[1]];
  const isSized = wanted !== undefined && !wanted.dims.includes(0);
  const targets = isSized ? node.elements(3) : scales && nodes.valueOf(scales).numbers();
  // A bounded axis must stay as it is, and no other may become bounded.
  const changed = axes.filter(
    (axis, i) => !targets || !isSame(targets[i] ?? 0, isSized ? sizesOf(x)[axis] : 1),
  );
  const isCropped = node.attribute("coordinate_transformation_mode") === "tf_crop_and_resize";
  const isStretched = (node.attribute("keep_aspect_ratio_policy") ?? "stretch") === "stretch";
  node.checkFixed(x, isCropped || !isStretched ? axes : changed);
  const isFixed = changed.every((axis) => typeof targets?.[axes.indexOf(axis)] === "number");
  const given =
    isSized && isFixed && SIZE_LISTS.has(wanted) ? [roi, scales, node.bounds(node.elements(3))] : [];
  return node.addKeepingAxes(node.fill(x, 0), ...given);
};

const roiAlign: Rule = (node) => {
  const [x, rois, images] = range(3).map((index) => node.nodes.input(index));
  node.checkFixed(x);
  node.checkFixed(rois, [1]);
  const count = commonSize(sizesOf(rois)[0] ?? 0, sizesOf(images)[0] ?? 0);
  const operands = [rois, images].map((each) =>
    node.fill(node.fitAll(each, sizesOf(each).with(0, count)), 0),
  );
  const [pooled] = node.add(x, ...operands) as ModelTensor[];
  return node.bound(pooled, [count, ...pooled.dims.slice(1)]);
};

export const layerRules: Record<string, Rule> = {
  MatMul: matMul,
  Gemm: gemm,
  Einsum: einsum,
  RoiAlign: roiAlign,
  ...forEach("Resize Upsample", resize),
  ...forEach(
    "Dropout Trilu BitCast Bernoulli RandomNormalLike RandomUniformLike",
    layer(() => []),
  ),
  CastLike: (node) => node.addAs(sizesOf(node.x), node.fill(node.x, 0), node.nodes.input(1)),
  ...forEach(
    "QuantizeLinear DequantizeLinear",
    layer((node) => (node.nodes.input(1).dims.some((size) => size !== 1) ? [node.axis()] : [])),
  ),
  // Its range always includes 0.
  DynamicQuantizeLinear(node) {
    const [quantized, ...parameters] = node.add(node.fill(node.x, 0));
    return [quantized && node.bound(quantized, sizesOf(node.x)), ...parameters];
  },
  MatMulInteger: byMatrix(1),
  QLinearMatMul: byMatrix(3),
  SwiGLU: byExpansion,
  ...forEach(
    "LayerNormalization RMSNormalization SimplifiedLayerNormalization",
    layer((node, all) => all.slice(node.axis(-1))),
  ),
  LpNormalization: layer((node) => [node.axis(-1)], 1),
  MeanVarianceNormalization: layer((node, all) => {
    const axes = node.attribute<number[]>("axes");
    return axes.length > 0 ? normalizeAxes(axes, all.length) : all;
  }),
  BatchNormalization: layer((node, all) =>
    node.attribute("training_mode") || node.op.outputs.length > 1 ? all : [1],
  ),
  ...forEach(
    `Conv ConvTranspose ConvInteger QLinearConv MaxPool AveragePool LpPool GlobalMaxPool GlobalAveragePool
    GlobalLpPool LRN InstanceNormalization GroupNormalization DepthToSpace SpaceToDepth`,
    overBatch,
  ),
};

/** For onnxruntime's own operators. */
export const microsoftRules: Record<string, Rule> = {
  ...forEach(
    `Gelu FastGelu BiasGelu QuickGelu FusedConv FusedGemm FusedMatMul SkipLayerNormalization QLinearAdd QLinearMul
    QLinearSigmoid QLinearLeakyRelu QLinearGlobalAveragePool QLinearAveragePool QLinearSoftmax QLinearConcat
    QLinearWhere QGemm DynamicQuantizeMatMul MatMulIntegerToFloat QuantizeLinear DequantizeLinear`,
    byExpansion,
  ),
  SkipSimplifiedLayerNormalization(node) {
    const [output, mean, inverse, total] = node.addWith(node.nodes.inputs) as ModelTensor[];
    return [output, node.bound(mean, sizesOf(inverse)), inverse, total];
  },
  MatMulNBits: layer((_, all) => all.slice(-1)),
};
