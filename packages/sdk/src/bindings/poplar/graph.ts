/** Graphs, tensors and programs. */
import {
  type DataStream,
  type DebugContextLike,
  FieldRef,
  Graph,
  HALF,
  type HostValue,
  PoplarError,
  type ReplicationFactor,
  replicationFactor,
  Sequence,
  Target,
  type Tensor,
  type Type,
  VariableMappingMethod,
} from "@emu/poplar";
import { checkInstance, halfToNumber } from "@emu/poplar/internal";
import { createConstantMetadataTensor, createVariableMetadataTensor } from "@emu/poputil";
import { Cell } from "../../bridge/peer.js";
import type { Bindings } from "../../common/bindings.js";
import { convert, type Numbers } from "../numbers.js";

type Values = HostValue | Numbers;

function fromHalves(type: Type, bits: number | Uint16Array): Values {
  if (type !== HALF)
    throw new PoplarError("type-mismatch", `The bits of halves cannot set ${type}. Pass numbers instead.`);
  return typeof bits === "number" ? halfToNumber(bits) : Float32Array.from(bits, halfToNumber);
}

function typeOf(target: FieldRef | Tensor): Type {
  return target instanceof FieldRef ? target.info.type : target.elementType();
}

function addConstant(
  graph: Graph,
  type: Type,
  metadata: Tensor | undefined,
  shape: number[],
  values: Values,
  debugContext?: DebugContextLike,
): Tensor {
  return metadata
    ? graph.addConstant(type, metadata, shape, convert(type, values), debugContext)
    : graph.addConstant(type, shape, convert(type, values), debugContext);
}

function setInitialValue(graph: Graph, target: FieldRef | Tensor, values: Values): void {
  // The library's own error says what a missing target should have been.
  graph.setInitialValue(target, target ? convert(typeOf(target), values) : 0);
}

export const GRAPH: Bindings = {
  types: {
    "poplar::VariableMappingMethod": (name: "NONE" | "LINEAR") => VariableMappingMethod[name],
    "poplar::TensorCloneMethod": (name: string) => name.replace("GATHER_AND_PRESERVE_TILE_", "PRESERVE_"),
    "poplar::replication_factor": ({ value }: { value: number }) => replicationFactor(value),
    "poplar::program::Program": () => new Sequence(),
  },
  calls: {
    // A default-constructed target must not get the library's default.
    "poplar::Graph::Graph": (target: Target | undefined, factor: ReplicationFactor) =>
      new Graph(target ?? checkInstance("A graph's target", target, Target), factor),
    "poplar::Graph.addVariableWithMetadata": (
      graph: Graph,
      type: Type,
      metadata: Tensor | undefined,
      shape: number[],
      debugContext?: DebugContextLike,
    ) =>
      metadata
        ? graph.addVariable(type, metadata, shape, debugContext)
        : graph.addVariable(type, shape, debugContext),
    "poplar::Graph.addConstant": addConstant,
    "poplar::Graph.addRepeatedConstant": (
      graph: Graph,
      type: Type,
      shape: number[],
      [value]: Numbers,
      debugContext?: DebugContextLike,
    ) => addConstant(graph, type, undefined, shape, value, debugContext),
    "poplar::Graph.addConstantHalf": (
      graph: Graph,
      type: Type,
      shape: number[],
      bits: number | Uint16Array,
      debugContext?: DebugContextLike,
    ) => addConstant(graph, type, undefined, shape, fromHalves(type, bits), debugContext),
    "poplar::Graph.setInitialValue": setInitialValue,
    "poplar::Graph.setInitialValueHalf": (
      graph: Graph,
      target: FieldRef | Tensor,
      bits: number | Uint16Array,
    ) => setInitialValue(graph, target, fromHalves(typeOf(target), bits)),
    "poplar::Graph.getTileMapping": (
      graph: Graph,
      tensor: Tensor,
      complete: boolean | Cell<boolean> | null,
    ) => {
      const mapping = graph.getTileMapping(tensor, complete === true);
      if (complete instanceof Cell)
        complete.value =
          mapping.flat().reduce((count, run) => count + run.size(), 0) === tensor.numElements();
      return mapping;
    },
    "poplar::Graph.getSortedContiguousRegions": (
      graph: Graph,
      tensor: Tensor,
      regions: [number, number][],
      removeAliased: boolean,
      aliases: number[] | null,
    ) => graph.getSortedContiguousRegions(tensor, regions, removeAliased, aliases ?? undefined),
    "poplar::DataStream.type": ({ direction }: DataStream) =>
      direction === "host-to-device" ? "HostToDeviceFIFO" : "DeviceToHostFIFO",
    "poplar::createConstantMetadataTensor": createConstantMetadataTensor,
    "poplar::createVariableMetadataTensor": createVariableMetadataTensor,
  },
};
