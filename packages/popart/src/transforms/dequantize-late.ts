/** Rewrites around the DequantizeLinear of a constant, so that little of a weight is wide at any time. */

import { ceilDiv, product, range, roundUp, sum } from "@emu/poplar/internal";
import { FREE_ELEMENTS } from "../analyse/constants.js";
import { Dependence, inputsOf, type TypedNode, type TypedTensor } from "../ir/typed.js";
import type { NodeAttributes, NodeWriter } from "../opx/node-writer.js";
import { normalizeAxis } from "../opx/opx.js";
import { reshaped } from "../opx/shorthands.js";
import { isQuantized } from "../tensors/data-type.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { MIN_NARROW_ELEMENTS, narrowBytes, wideBytes } from "../tensors/stored-size.js";
import { isOnnx, numberAttribute } from "./match.js";
import type { Patch } from "./patch.js";

/** A product is cut at multiples of this many columns or channels. */
const GRAIN = 16;

/** A large quantised constant, as DequantizeLinear reads it. */
interface Quantized {
  readonly x: TypedTensor;
  /** The scale, and the zero point if there is one. */
  readonly parameters: readonly TypedTensor[];
  /** The axis along which the parameters vary, unless there is just one of each. */
  readonly axis: number | undefined;
  readonly block: number;
  readonly attributes: NodeAttributes;
}

function quantizedIn(node: TypedNode | undefined): Quantized | undefined {
  if (!node || !isOnnx(node, "DequantizeLinear") || node.outputs[0]?.dependence !== Dependence.constants)
    return undefined;
  const [x, ...parameters] = inputsOf(node) as TypedTensor[];
  if (!isQuantized(x.type) || product(x.dims) < MIN_NARROW_ELEMENTS) return undefined;
  const varies = parameters.some(({ dims }) => product(dims) > 1);
  const axis = varies ? normalizeAxis(numberAttribute(node, "axis", 1), x.dims.length) : undefined;
  const block = varies ? numberAttribute(node, "block_size", 0) : 0;
  return { x, parameters, axis, block, attributes: Object.fromEntries(node.op.attributes) };
}

function mapParameters({ parameters }: Quantized, change: (t: ModelTensor) => ModelTensor): ModelTensor[] {
  return parameters.map((each) => (product(each.dims) > 1 ? change(each) : each));
}

/** Along the axis of its blocks, an entry has no parameters of its own to take with it. */
function isSeparable({ axis, block }: Quantized, along: number): boolean {
  return block === 0 || axis !== along;
}

/** The entries that the list `indices` names along an axis, dequantised. */
function dequantizedAt(
  nodes: NodeWriter,
  weight: Quantized,
  along: number,
  indices: ModelTensor,
): ModelTensor {
  const take = (t: ModelTensor, axis: number): ModelTensor => nodes.add("Gather", [t, indices], { axis });
  const parameters = mapParameters(weight, (each) => {
    if (weight.block > 0) return take(each, along);
    return weight.axis === along ? take(each, 0) : each;
  });
  return nodes.add("DequantizeLinear", [take(weight.x, along), ...parameters], weight.attributes);
}

/** Has each Gather of a dequantised table look up the narrow entries, and dequantise only those. */
export function gatherNarrow(patch: Patch): void {
  for (const node of patch.graph.nodes) {
    const table = isOnnx(node, "Gather") ? quantizedIn(patch.producerOf(inputsOf(node)[0])) : undefined;
    if (!table) continue;
    const along = normalizeAxis(numberAttribute(node, "axis", 0), table.x.dims.length);
    const { dims } = node.outputs[0] as TypedTensor;
    if (!isSeparable(table, along) || product(dims) === 0) continue;
    patch.expandNode(node, (nodes) => {
      const indices = reshaped(nodes, nodes.input(1), [-1]);
      return [reshaped(nodes, dequantizedAt(nodes, table, along, indices), dims)];
    });
  }
}

/** The axis of a product's weights, and of its result, that tells one column or output channel from another. */
function columnAxes(node: TypedNode, rank: number): [number, number] | undefined {
  if (isOnnx(node, "MatMul") && rank > 1) return [rank - 1, -1];
  if (isOnnx(node, "Gemm")) return [numberAttribute(node, "transB", 0) ? 0 : 1, 1];
  return isOnnx(node, "Conv") && numberAttribute(node, "group", 1) === 1 ? [0, 1] : undefined;
}

/** Computes a product in parts, where its weights, widened at once, would take more than all the narrow weights do. */
export function splitWideProducts(patch: Patch): void {
  const weights = new Set(patch.graph.nodes.flatMap((node) => quantizedIn(node)?.x ?? []));
  const room = Math.max(2 * FREE_ELEMENTS, sum([...weights].map(narrowBytes)));
  for (const node of patch.graph.nodes) {
    const [x, wide, bias] = inputsOf(node);
    const weight = quantizedIn(patch.producerOf(wide));
    if (!wide || !weight || wideBytes(wide) <= room || x?.dependence === Dependence.constants) continue;
    const axes = columnAxes(node, wide.dims.length);
    if (!axes || !isSeparable(weight, axes[0])) continue;
    const columns = wide.dims[axes[0]];
    const each = roundUp(ceilDiv(columns, ceilDiv(wideBytes(wide), room)), GRAIN);
    if (each >= columns) continue;
    patch.expandNode(node, (nodes) => {
      const parts = range(ceilDiv(columns, each)).map((i) => {
        const indices = nodes.ints(
          range(Math.min(each, columns - i * each)).map((column) => i * each + column),
        );
        const addend =
          bias?.dims.at(-1) === columns ? nodes.add("Gather", [bias, indices], { axis: -1 }) : bias;
        const inputs = [x, dequantizedAt(nodes, weight, axes[0], indices), ...(addend ? [addend] : [])];
        return nodes.add(node.op.type, inputs, Object.fromEntries(node.op.attributes));
      });
      return [nodes.add("Concat", parts, { axis: axes[1] })];
    });
  }
}

/** Gives the blocks of a weight an axis of their own. Their parameters then broadcast, and need no copy for each element. */
export function broadcastBlocks(patch: Patch): void {
  for (const node of patch.graph.nodes) {
    const weight = quantizedIn(node);
    if (weight?.axis === undefined || weight.block < 2) continue;
    const { x, axis, block, attributes } = weight;
    if (x.dims[axis] % block !== 0) continue;
    patch.expandNode(node, (nodes) => {
      const inBlocks = (t: ModelTensor, size: number): ModelTensor =>
        reshaped(nodes, t, x.dims.toSpliced(axis, 1, x.dims[axis] / block, size));
      const inputs = [inBlocks(x, block), ...mapParameters(weight, (each) => inBlocks(each, 1))];
      const wide = nodes.add("DequantizeLinear", inputs, { ...attributes, axis: axis + 1 });
      return [reshaped(nodes, wide, x.dims)];
    });
  }
}
