/** What a step returns to the host. */
import { Copy, PoplarError, type Sequence } from "@emu/poplar";
import { product, show } from "@emu/poplar/internal";
import { expr, mapInPlace, zero } from "@emu/popops";
import type { ValueInfo } from "../ir/model.js";
import type { TypedTensor } from "../ir/typed.js";
import type { Lowering } from "../lower/lowering.js";
import { type DataType, deviceType, fromOnnxCode } from "../tensors/data-type.js";
import { checkFits } from "../tensors/limits.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { AnchorReturnType, type DataFlow } from "./data-flow.js";

/** A returned tensor, with the type and the shape that the host gets. */
export interface Anchor extends ModelTensor {
  readonly name: string;
  /** Of every `period` transfers of the anchor's stream, the last is kept. */
  readonly period: number;
  readonly isSummed: boolean;
  /** Whether every batch sends the tensor, and not only the end of the step. */
  readonly isSentEachBatch: boolean;
}

/** A step is `before`, then `each` after every batch, then `after`. */
export type StepPrograms = Readonly<Record<"before" | "each" | "after", Sequence>>;

export function anchorHandle(name: string): string {
  return `anchor/${name}`;
}

function outputType({ name, typeCode }: ValueInfo, { type }: ModelTensor): DataType {
  const declared = typeCode === 0 ? type : fromOnnxCode(`The output ${show(name)}`, typeCode);
  if (deviceType(declared) === deviceType(type)) return declared;
  throw new PoplarError(
    "type-mismatch",
    `The output ${show(name)} is declared as ${declared}, but the model computes ${type}.`,
  );
}

export function anchorOf(
  output: ValueInfo,
  tensor: ModelTensor,
  { batchesPerStep, anchors }: DataFlow,
): Anchor {
  const { name } = output;
  const { kind, period } = (batchesPerStep > 1 && anchors.get(name)) || new AnchorReturnType("ALL");
  const isStacked = batchesPerStep > 1 && (kind === "ALL" || kind === "EVERYN");
  const anchor = {
    name,
    type: outputType(output, tensor),
    dims: isStacked ? [batchesPerStep / period, ...tensor.dims] : tensor.dims,
    period,
    isSummed: kind === "SUM",
    isSentEachBatch: isStacked || batchesPerStep === 1,
  };
  checkFits(anchor);
  if (anchor.isSummed && anchor.type === "bool" && product(anchor.dims) > 0)
    throw new PoplarError(
      "unsupported-type",
      `The anchor ${show(name)} is bool, which has no sum. Cast it, or return ALL its batches.`,
    );
  return anchor;
}

/** Adds the steps that send `output` to the host. */
export function sendAnchor(
  anchor: Anchor,
  output: TypedTensor,
  lowering: Lowering,
  programs: StepPrograms,
): void {
  if (product(output.dims) === 0) return;
  const { placement, trail } = lowering;
  const { graph } = placement;
  const value = lowering.valueOf(output);
  const debug = trail.forTensor(anchor.name, value).child("anchor");
  let tensor = placement.tensorOf(value, value.home);
  if (anchor.isSummed) {
    const total = placement.addVariable(value.home, value, debug);
    zero(graph, total, programs.before, debug);
    mapInPlace(graph, expr.Add(expr._1, expr._2), [total, tensor], programs.each, debug);
    tensor = total;
  }
  const stream = graph.addDeviceToHostFIFO(
    anchorHandle(anchor.name),
    tensor.elementType(),
    tensor.numElements(),
  );
  (anchor.isSentEachBatch ? programs.each : programs.after).add(new Copy(tensor, stream, debug));
}
