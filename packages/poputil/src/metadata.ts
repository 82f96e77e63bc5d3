/** Tensors that hold a quarter tensor's format and scale. */
import { type Graph, QUARTER_METADATA, type QuarterFormat, QuarterMetadata, type Tensor } from "@emu/poplar";
import { checkTensors } from "./arguments.js";

/** Metadata that never changes, on tile 0. */
export function createConstantMetadataTensor(graph: Graph, format: QuarterFormat, scale: number): Tensor {
  checkTensors("createConstantMetadataTensor", graph, {});
  const metadata = graph.addConstant(QUARTER_METADATA, [1], new QuarterMetadata(format, scale).getBinary());
  graph.setTileMapping(metadata, 0);
  return metadata;
}

/** Metadata that programs may overwrite, on tile 0. */
export function createVariableMetadataTensor(graph: Graph, format: QuarterFormat, scale: number): Tensor {
  checkTensors("createVariableMetadataTensor", graph, {});
  const byte = new QuarterMetadata(format, scale).getBinary();
  const metadata = graph.addVariable(QUARTER_METADATA, [1]);
  graph.setTileMapping(metadata, 0);
  graph.setInitialValue(metadata, byte);
  return metadata;
}
