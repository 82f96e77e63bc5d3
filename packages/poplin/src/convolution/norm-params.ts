import type { DebugContextLike, Graph, Tensor, Type } from "@emu/poplar";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkTensors } from "@emu/poputil/internal";
import { takeType } from "../mat-mul/mat-mul-operands.js";
import { createPerChannel } from "./bias.js";

/** Creates a mapped vector with an element for each channel of `acts`, which are [batch, channels, field…]. */
export interface NormParamCreator {
  (graph: Graph, acts: Tensor, debugContext?: DebugContextLike): Tensor;
  (graph: Graph, acts: Tensor, type: Type, debugContext?: DebugContextLike): Tensor;
}

function creator(api: string, name: string): NormParamCreator {
  return (graph: Graph, acts: Tensor, ...rest: unknown[]): Tensor => {
    const type = takeType(rest);
    return createPerChannel(api, graph, acts, type, (rest[0] as DebugContextLike | undefined) ?? name);
  };
}

/** A norm's scales. */
export const createNormGamma: NormParamCreator = creator("createNormGamma", "gamma");
/** A norm's shifts. */
export const createNormBeta: NormParamCreator = creator("createNormBeta", "beta");

/** A norm's scales and its shifts. */
export function createNormParams(
  graph: Graph,
  acts: Tensor,
  debugContext?: DebugContextLike,
): [gamma: Tensor, beta: Tensor] {
  const api = "createNormParams";
  checkTensors(api, graph, { acts });
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { acts });
  const [gamma, beta] = ["gamma", "beta"].map((name) =>
    createPerChannel(api, graph, acts, undefined, debug.child(name)),
  );
  debug.addOutputs({ gamma, beta });
  return [gamma, beta];
}
