/** A model at each of PopART's stages. */
import { Analysis } from "../src/analyse/analysis.js";
import type { Builder } from "../src/index.js";
import { prune } from "../src/ir/prune.js";
import { outputsOf, type TypedGraph } from "../src/ir/typed.js";
import { readModel } from "../src/onnx/read.js";
import { fromOnnxCode } from "../src/tensors/data-type.js";
import { transformed } from "../src/transforms/order.js";

export function analysed(builder: Builder) {
  const model = prune(readModel(builder.getModelProto()).graph);
  const feeds = model.inputs.map(({ name, typeCode, dims }) => ({
    name,
    type: fromOnnxCode(name, typeCode),
    dims,
    elements() {
      throw new Error(`${name} is not fed`);
    },
  }));
  const analysis = new Analysis();
  return { analysis, graph: analysis.analyseModel(model, feeds) };
}

/** The graph that a session would lower first. */
export function optimised(builder: Builder): TypedGraph {
  const { analysis, graph } = analysed(builder);
  const [best] = transformed(graph, analysis, () => {}, Infinity, { verifies: true });
  return best;
}

export const typesOf = ({ nodes }: TypedGraph) => nodes.map(({ op }) => op.type);

/** The names of the tensors that are held in this way. */
export const heldAs = (storage: string, { inputs, nodes }: TypedGraph) =>
  [...inputs, ...nodes.flatMap(outputsOf)]
    .filter((tensor) => tensor.storage === storage)
    .map(({ name }) => name);
