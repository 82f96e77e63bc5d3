import type {
  DebugContextLike,
  DebugInfo,
  Graph,
  ProfileValue,
  Target,
  Tensor,
  TensorCloneMethod,
  Type,
} from "@emu/poplar";
import {
  broadcastToMatch,
  calcLinearTileMapping,
  createIpuCopy,
  expandToMatchRanks,
  graphfn,
  PoplibsOpDebugInfo,
  templateVertex,
} from "@emu/poputil";
import { toProfileValue } from "@emu/poputil/internal";
import type { Cell } from "../bridge/peer.js";
import type { Bindings } from "../common/bindings.js";

/** A function that returns its tensors, as one that replaces them. */
const inPlace =
  (change: (...tensors: never[]) => Tensor[]) =>
  (...cells: Cell<Tensor>[]): void => {
    for (const [i, tensor] of change(...(cells.map(({ value }) => value) as never[])).entries())
      cells[i].value = tensor;
  };

const MAPPING: Bindings = {
  calls: {
    "poputil::expandToMatchRanks": inPlace(expandToMatchRanks),
    "poputil::broadcastToMatch": inPlace(broadcastToMatch),
    "poputil::broadcastToShape": (t: Cell<Tensor>, shape: number[]) => {
      t.value = broadcastToMatch(t.value, shape);
    },
    "poputil::calcLinearTileMapping": (graph: Graph, t: Tensor, offset: number, ascendingOrder: boolean) =>
      calcLinearTileMapping(graph, t, { offset, ascendingOrder }),
    "poputil::mappingOfShape": (
      target: Graph | Target,
      shape: number[],
      minElementsPerTile: number,
      grainSize: number,
      offset: number,
      ascendingOrder: boolean,
    ) => calcLinearTileMapping(target, shape, { minElementsPerTile, grainSize, offset, ascendingOrder }),
    "poputil::mappingOfType": (
      target: Target,
      shape: number[],
      elementType: Type,
      offset: number,
      ascendingOrder: boolean,
    ) => calcLinearTileMapping(target, shape, { elementType, offset, ascendingOrder }),
    "poputil::createIpuCopy": (
      graph: Graph,
      t: Tensor,
      ipu: number,
      from: Cell<Tensor>,
      to: Cell<Tensor>,
      debugContext: DebugContextLike | undefined,
      method: TensorCloneMethod,
    ) => {
      const [clone, ...ends] = createIpuCopy(graph, t, ipu, debugContext, method);
      [from.value, to.value] = ends;
      return clone;
    },
    "poputil::detail::templateVertex": (name: string, args: string[]) => templateVertex(name, ...args),
  },
};

const DECLARE = { InputArg: graphfn.input, OutputArg: graphfn.output, InOutArg: graphfn.inout };

interface ArgFields {
  readonly type: keyof typeof DECLARE | "CreatedArg";
  readonly similarTensor: Tensor;
  readonly debugName: string;
}

const FUNCTIONS: Bindings = {
  types: {
    "poputil::graphfn::ArgSig": ({ type, similarTensor, debugName }: ArgFields) =>
      type === "CreatedArg" ? graphfn.created(debugName) : DECLARE[type](similarTensor, debugName),
  },
  calls: Object.fromEntries(
    (["VoidFunction", "ProgramFunction", "TensorFunction"] as const).map((name) => [
      `poputil::graphfn::${name}::${name}`,
      (...args: unknown[]) => Reflect.construct(graphfn[name], [...args, { assignableArgs: true }]),
    ]),
  ),
};

type NamedValues = [name: string, value: ProfileValue][];

const DEBUG_INFO: Bindings = {
  types: { "poputil::ArgType": ({ n, pv }: { n: string; pv: ProfileValue }) => [n, pv] },
  calls: {
    "poputil::detail::toProfileValue": (value: unknown) => toProfileValue(value) ?? "<none>",
    "poputil::OpDebugInfo::OpDebugInfo": (debugContext: DebugContextLike | undefined, api: string) =>
      new PoplibsOpDebugInfo(debugContext, {}, api),
    "poputil::OpDebugInfo.add": (info: DebugInfo, name: string, args: NamedValues) =>
      info.setValue(name, Object.fromEntries(args)),
    "poputil::PoplibsOpDebugInfo::PoplibsOpDebugInfo": (
      debugContext: DebugContextLike | undefined,
      args: NamedValues,
      api: string,
    ) => new PoplibsOpDebugInfo(debugContext, Object.fromEntries(args), api),
    "poputil::PoplibsOpDebugInfo.addOutputs": (info: PoplibsOpDebugInfo, outputs: NamedValues) =>
      info.addOutputs(Object.fromEntries(outputs)),
  },
};

export const POPUTIL: readonly Bindings[] = [MAPPING, FUNCTIONS, DEBUG_INFO];
