import { Engine, Graph, type HalfOverflow, Target } from "@emu/poplar";
import { toBytes, withoutStreaming } from "@emu/poplar/internal";
import { outputsOf, type TypedNode } from "../ir/typed.js";
import { Lowering } from "../lower/lowering.js";
import { deviceType } from "../tensors/data-type.js";
import { Literal } from "../tensors/literal.js";

/** So that a constant loop that never ends cannot hang the compiler. */
const MAX_STEPS = 1e6;

/** What the session's engine is told, and so must be the engines that compute its constants. */
export interface FoldingOptions {
  readonly halfOverflow: HalfOverflow;
  readonly onWarning: (message: string) => void;
}

function load(node: TypedNode, options: FoldingOptions): Engine {
  const graph = new Graph(Target.createCPUTarget());
  const lowering = new Lowering(graph);
  const nodes = [{ ...node, op: { ...node.op, ipu: undefined, pass: undefined } }];
  const program = lowering.lowerModel({ inputs: [], outputs: outputsOf(node), nodes });
  for (const [i, output] of node.outputs.entries())
    if (output)
      graph.createHostRead(`${i}`, lowering.placement.tensorOf(lowering.valueOf(output), undefined));
  return new Engine(graph, program(), { threads: 1, maxSteps: MAX_STEPS, ...options });
}

/** Computes a node that reads only constants, by its own vertices, on an engine of one tile. */
export function runOnEngine(node: TypedNode, options: FoldingOptions): (Literal | undefined)[] {
  const engine = withoutStreaming(() => load(node, options));
  try {
    engine.run();
    return node.outputs.map((output, i) => {
      if (!output) return undefined;
      const { name, type, dims } = output;
      return Literal.fromDevice(type, dims, toBytes(name, deviceType(type), engine.readTensor(`${i}`)));
    });
  } finally {
    engine.dispose();
  }
}
