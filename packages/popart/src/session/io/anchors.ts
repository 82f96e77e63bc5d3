/** What a step returns to the host. */

import { Copy, PoplarError, type Sequence } from "@emu/poplar";
import { product, rowMajorStrides, show, showShape } from "@emu/poplar/internal";
import { expr, mapInPlace, zero } from "@emu/popops";
import type { AnalysedModel } from "../../analyse/analysis.js";
import { checkNames, undeclared, type ValueInfo } from "../../ir/model.js";
import type { Lowering } from "../../lower/lowering.js";
import type { Value } from "../../lower/value.js";
import { type DataType, deviceType, fromOnnxCode, storageOf } from "../../tensors/data-type.js";
import { toLiteral } from "../../tensors/host-tensor.js";
import { checkFits } from "../../tensors/limits.js";
import { bytesOf, Literal } from "../../tensors/literal.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { AnchorReturnType, type Batching, type DataFlow, leadingDims, type PyStepIO } from "./data-flow.js";
import type { SyntheticDataMode } from "./synthetic.js";

/** A returned tensor, with the type and the shape that the host gets. */
export interface Anchor extends ModelTensor {
  readonly name: string;
  /** How many of `dims` are the tensor's own: the last. */
  readonly rank: number;
  /** Of every `period` batches that the anchor's stream sends, the last is kept. */
  readonly period: number;
  /** The transfers of one batch. */
  readonly microBatches: number;
  /** The replicas that send it, in this process. */
  readonly replicas: number;
  readonly isSummed: boolean;
  /** Whether every batch sends the tensor, and not only the end of the step. */
  readonly isSentEachBatch: boolean;
  /** Whether the tensor is computed, but never sent. */
  readonly isWithheld: boolean;
  /** For an anchor that no user sees: the anchor whose shape it holds, and whose `dims` are only bounds. */
  readonly shapeOf?: string;
}

/** A step is `before`, then `each` after every micro-batch, then `after`. */
export type StepPrograms = Readonly<Record<"before" | "each" | "after", Sequence>>;

interface Flow {
  readonly dataFlow: DataFlow;
  readonly batching: Batching;
  readonly popartRules: boolean;
  readonly synthetic: SyntheticDataMode;
}

const ONE_BATCH = { batchesPerStep: 1, accumulationFactor: 1 };

export function anchorHandle({ name, shapeOf }: Anchor): string {
  return `${shapeOf === undefined ? "anchor" : "shape"}/${name}`;
}

function outputType({ name, typeCode }: ValueInfo, { type }: ModelTensor): DataType {
  const declared = typeCode === 0 ? type : fromOnnxCode(`The output ${show(name)}`, typeCode);
  if (deviceType(declared) === deviceType(type)) return declared;
  throw new PoplarError(
    "type-mismatch",
    `The output ${show(name)} is declared as ${declared}, but the model computes ${type}.`,
  );
}

function anchorOf(
  output: ValueInfo,
  tensor: ModelTensor,
  { dataFlow, batching, popartRules, synthetic }: Flow,
): Anchor {
  const { name } = output;
  const isRepeated = batching.batchesPerStep * batching.accumulationFactor > 1;
  const asked = dataFlow.anchors.get(name);
  // One batch is its own sum.
  const { kind, period } =
    asked && (isRepeated || asked.kind !== "SUM") ? asked : new AnchorReturnType("ALL");
  const isStacked = kind === "ALL" || kind === "EVERYN";
  const lead = leadingDims(isStacked ? batching : { ...batching, ...ONE_BATCH }, period);
  const anchor = {
    name,
    type: outputType(output, tensor),
    dims: [...lead.filter((size) => size > 1 || !popartRules), ...tensor.dims],
    rank: tensor.dims.length,
    period,
    microBatches: batching.accumulationFactor,
    replicas: batching.replicas,
    isSummed: kind === "SUM",
    isSentEachBatch: isStacked,
    isWithheld: synthetic !== "Off",
  };
  checkFits(anchor);
  if (anchor.isSummed && anchor.type === "bool" && product(anchor.dims) > 0)
    throw new PoplarError(
      "unsupported-type",
      `The anchor ${show(name)} is bool, which has no sum. Cast it, or return ALL its batches.`,
    );
  return anchor;
}

/** An anchor for each of the typed graph's outputs. */
export function anchorsOf(outputs: readonly ValueInfo[], model: AnalysedModel, flow: Flow): Anchor[] {
  const anchors = outputs.map((output, i) => anchorOf(output, model.outputs[i], flow));
  const shapes = model.bounded.map((index, i) => {
    const { name, isSummed } = anchors[index];
    if (isSummed)
      throw new PoplarError(
        "data-dependent-shape",
        `The size of the anchor ${show(name)} is known only at run time, so its batches have no sum. Return its FINAL batch, or reduce it in the model.`,
      );
    return { ...anchorOf(undeclared(name), model.outputs[outputs.length + i], flow), shapeOf: name };
  });
  return [...anchors, ...shapes];
}

/** The memory of the arrays that a user gave for some of the anchors. */
export function memoryOfArrays(
  arrays: PyStepIO["anchors"],
  anchors: readonly Anchor[],
): [string, Uint8Array][] {
  checkNames("anchor", Object.keys(arrays), new Set(anchors.map(({ name }) => name)));
  return anchors
    .filter(({ name }) => Object.hasOwn(arrays, name))
    .map(({ name, type, dims }) => {
      const array = toLiteral(`The anchor array ${show(name)}`, arrays[name]);
      const isList = Array.isArray(arrays[name].data);
      if (array.type === type && array.length === product(dims) && !isList)
        return [name, bytesOf(arrays[name].data as Uint8Array)];
      throw new PoplarError(
        "shape-mismatch",
        `The anchor array ${show(name)} must be ${isList ? "a typed" : "an"} array of ${product(dims)} ${type}, but is ${array}. Use initAnchorArrays.`,
      );
    });
}

/** The elements of a bounded anchor. `shapes` has the shape of each batch that `padded` holds. */
export function trimmed(name: string, padded: Literal, shapes: Literal): Literal {
  const [rank] = shapes.dims.slice(-1);
  const sizes = shapes.numbers();
  const other = sizes.findIndex((size, i) => size !== sizes[i % rank]);
  if (other >= 0) {
    const [first, second] = [0, other - (other % rank)].map((at) => showShape(sizes.slice(at, at + rank)));
    throw new PoplarError(
      "data-dependent-shape",
      `The anchor ${show(name)} is ${first} in one batch and ${second} in another, so the batches cannot be stacked. Return its FINAL batch or run one batch a step, on one replica; or Pad it to a fixed shape in the model.`,
    );
  }
  const dims = [...shapes.dims.slice(0, -1), ...sizes.slice(0, rank)];
  const width = storageOf(padded.type).BYTES_PER_ELEMENT;
  const bytes = new Uint8Array(product(dims) * width);
  const [from, to] = [padded.dims, dims].map((shape) =>
    rowMajorStrides(shape).map((stride) => stride * width),
  );
  const copy = (axis: number, read: number, write: number): void => {
    if (from[axis] === to[axis]) bytes.set(padded.bytes.subarray(read, read + dims[axis] * to[axis]), write);
    else for (let i = 0; i < dims[axis]; i++) copy(axis + 1, read + i * from[axis], write + i * to[axis]);
  };
  copy(0, 0, 0);
  return new Literal(padded.type, dims, bytes);
}

/** Adds the steps that send `value` to the host. */
export function sendAnchor(
  anchor: Anchor,
  value: Value,
  { placement, trail }: Lowering,
  programs: StepPrograms,
): void {
  if (product(value.dims) === 0) return;
  const { graph } = placement;
  const debug = trail.forTensor(anchor.name, value).child("anchor");
  let tensor = placement.tensorOf(value, value.home);
  if (anchor.isSummed) {
    const total = placement.addVariable(value.home, value, debug);
    zero(graph, total, programs.before, debug);
    mapInPlace(
      placement.graphOf(value.home),
      expr.Add(expr._1, expr._2),
      [total, tensor],
      programs.each,
      debug,
    );
    tensor = total;
  }
  if (anchor.isWithheld) return;
  const stream = graph.addDeviceToHostFIFO(anchorHandle(anchor), tensor.elementType(), tensor.numElements());
  (anchor.isSentEachBatch ? programs.each : programs.after).add(new Copy(tensor, stream, debug));
}
