/** Follows a bounded tensor's shape through the arithmetic that exporters do on shapes, to where it is a shape again. */
import { product, range } from "@emu/poplar/internal";
import { isBounded, SIZE_LISTS, type Size, sizesOf } from "../../ir/compound.js";
import { isConstant } from "../../ir/typed.js";
import type { Operands } from "../../opx/node-writer.js";
import { isSame, limitsOf, times } from "../../padding/arithmetic.js";
import { Literal } from "../../tensors/literal.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import type { BoundedNode, Rule } from "./rule.js";

/** Twice the most axes that a tensor has, as Pad's amounts are. */
const MAX_LIST = 128;
/** The largest size that each type holds exactly. Sizes are computed in int32. */
const EXACT: Readonly<Record<string, number>> = { int32: 2 ** 31 - 1, int64: 2 ** 31 - 1, float32: 2 ** 24 };

/** One element of the result from one of each operand, or `undefined` if the element is no size. */
type Apply = (node: BoundedNode, ...operands: Size[]) => Size | undefined;

/** Whether `a` < `b`, if that is the same in every run. */
function isLess(a: Size, b: Size): number | undefined {
  const [[leastA, mostA], [leastB, mostB]] = [limitsOf(a), limitsOf(b)];
  if (isSame(a, b) || leastA >= mostB) return 0;
  return mostA < leastB ? 1 : undefined;
}

const ELEMENTWISE: Readonly<Record<string, Apply>> = {
  Add: (node, a, b) => node.plus(a, b),
  Sub: (node, a, b) => node.minus(a, b),
  Mul: (_, a, b) => times(a, b),
  Div: (node, a, b) => (limitsOf(b)[0] >= 0 ? node.quotient(a, b) : undefined),
  Neg: (_, a) => times(a, -1),
  Abs: (node, a) => node.max(a, times(a, -1)),
  Min: (node, ...all) => all.reduce((a, b) => node.min(a, b)),
  Max: (node, ...all) => all.reduce((a, b) => node.max(a, b)),
  Equal: (_, a, b) => (isSame(a, b) ? 1 : isLess(a, b) || isLess(b, a) ? 0 : undefined),
  Less: (_, a, b) => isLess(a, b),
  Greater: (_, a, b) => isLess(b, a),
  Where: (_, condition, a, b) => (condition === 0 ? b : a),
  Cast: (_, a) => a,
};

/** These join all the elements, by the element-wise operator. */
const REDUCTIONS: Readonly<Record<string, string>> = {
  ReduceSum: "Add",
  ReduceProd: "Mul",
  ReduceMin: "Min",
  ReduceMax: "Max",
};

const VIEWS = new Set(
  "Identity Gather Slice Split Concat Reshape Flatten Squeeze Unsqueeze Transpose Expand".split(" "),
);

/** `tensor`, whose elements are `sizes`. If no run changes them, a constant. */
function listing(node: BoundedNode, tensor: ModelTensor, sizes: readonly (Size | undefined)[]): ModelTensor {
  const { type, dims } = tensor;
  const limit = type === "bool" ? 1 : (EXACT[type] ?? -1);
  const isExact = (size: Size): boolean => limitsOf(size).every((each) => Math.abs(each) <= limit);
  if (!sizes.every((size) => size !== undefined)) return tensor;
  const lengths = sizes.filter((size) => typeof size !== "number");
  if (lengths.length === 0 && sizes.every(isExact))
    return node.nodes.constant(Literal.of(type, dims, sizes as number[]));
  // Beside the lengths there may be a sentinel, such as a Slice's "to the end".
  if (type !== "bool" && (type === "int64" ? lengths : sizes).every(isExact)) SIZE_LISTS.set(tensor, sizes);
  return tensor;
}

function elementsOf(node: BoundedNode, tensor: ModelTensor | undefined): readonly Size[] | undefined {
  if (!tensor || product(tensor.dims) > MAX_LIST) return undefined;
  const isWhole = tensor.type === "bool" || tensor.type.includes("int");
  return (
    SIZE_LISTS.get(tensor) ??
    (isWhole && isConstant(tensor) ? node.nodes.valueOf(tensor).numbers() : undefined)
  );
}

/** The view is taken of the elements' numbers too, which shows where each element goes. */
function followView(node: BoundedNode, outputs: Operands): Operands {
  const { nodes } = node;
  const data = node.op.type === "Concat" ? nodes.inputs : [node.x];
  const lists = data.map((input) => elementsOf(node, input));
  const isKnown = nodes.inputs.slice(data.length).every((input) => !input || isConstant(input));
  if (!isKnown || !lists.every((list) => list !== undefined)) return outputs;
  const pool: Size[] = [];
  const numbered = lists.map((list, i) => {
    const numbers = list.map((size) => pool.push(size) - 1);
    return nodes.constant(Literal.of("int32", nodes.input(i).dims, numbers));
  });
  return node.add(...numbered).map((numbers, i) => {
    const output = outputs[i];
    if (!numbers || !output || product(output.dims) > MAX_LIST) return output;
    const sizes = nodes.valueOf(numbers).numbers();
    return listing(
      node,
      output,
      sizes.map((number) => pool[number]),
    );
  });
}

function computed(node: BoundedNode, output: ModelTensor): (Size | undefined)[] | undefined {
  const { op, nodes } = node;
  const length = product(output.dims);
  // Floats round, so only a cast of them stays a size.
  if (op.type !== "Cast" && nodes.inputs.some((input) => input?.type === "float32")) return undefined;
  if (Object.hasOwn(REDUCTIONS, op.type)) {
    const apply = ELEMENTWISE[REDUCTIONS[op.type]];
    const list = length === 1 ? SIZE_LISTS.get(node.x) : undefined;
    return list && [list.reduce((a, b) => apply(node, a, b) as Size)];
  }
  const lists = nodes.inputs.map((input) => elementsOf(node, input));
  const linesUp = (list: readonly Size[] | undefined): list is readonly Size[] =>
    list?.length === 1 || list?.length === length;
  if (!Object.hasOwn(ELEMENTWISE, op.type) || !lists.every(linesUp)) return undefined;
  return range(length).map((i) => ELEMENTWISE[op.type](node, ...lists.map((list) => list[i % list.length])));
}

/** For one of ONNX's operators whose inputs are all ordinary tensors. */
export const followSizes: Rule = (node) => {
  const outputs = node.add();
  if (VIEWS.has(node.op.type)) return followView(node, outputs);
  const [output] = outputs;
  const sizes = output && computed(node, output);
  return sizes ? listing(node, output, sizes) : outputs;
};

function measured(
  node: BoundedNode,
  sizes: readonly Size[],
  dims: readonly number[],
): Operands | ModelTensor {
  if (!isBounded(node.x) || sizes.length === 0) return node.add(node.x);
  return listing(node, node.view(node.vector(sizes, "int64"), dims), sizes);
}

export const measuringRules: Record<string, Rule> = {
  Shape(node) {
    const sizes = sizesOf(node.x).slice(node.attribute("start"), node.attribute("end"));
    return measured(node, sizes, [sizes.length]);
  },
  Size: (node) => measured(node, [times(...sizesOf(node.x))], []),
};
