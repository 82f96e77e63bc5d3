/** Attributes that later opsets take as an input of the data's own type. They can be moved only once that is known. */
import type { ModelGraph, Node } from "../ir/model.js";
import { allNames, freshName, mapSubgraphs } from "../ir/walk.js";
import { isOnnxOp } from "../registry.js";
import { type DataType, isFloat } from "../tensors/data-type.js";
import { Literal } from "../tensors/literal.js";

const MOVED = [
  { type: "Clip", name: "min", index: 1, since: 11 },
  { type: "Clip", name: "max", index: 2, since: 11 },
  { type: "Pad", name: "value", index: 2, since: 11 },
  { type: "Dropout", name: "ratio", index: 1, since: 12 },
];

/** The graph with those attributes as constants. `onConstant` hears of each, with the node that reads it. */
export function moveTypedAttributes(
  model: ModelGraph,
  types: ReadonlyMap<string, DataType>,
  onConstant: (id: string, reader: Node) => void,
): ModelGraph {
  const taken = allNames(model);
  const move = (graph: ModelGraph): ModelGraph => {
    const initializers = new Map(graph.initializers);
    const nodes = graph.nodes.map((node) => {
      const [inputs, attributes] = [[...node.inputs], new Map(node.attributes)];
      const held = types.get(inputs[0]);
      for (const { type, name, index, since } of MOVED) {
        const value = attributes.get(name)?.value;
        if (node.type !== type || node.opset < since || !isOnnxOp(node) || inputs[index]) continue;
        if (!held || typeof value !== "number") continue;
        const constant = Literal.of(held, [], [value]);
        // What an integer cannot hold is left for the operator to judge.
        if (!isFloat(held) && Number(constant.first()) !== value) continue;
        inputs[index] = freshName(`${node.name}/${name}`, taken);
        initializers.set(inputs[index], constant);
        attributes.delete(name);
        onConstant(inputs[index], node);
      }
      return mapSubgraphs({ ...node, inputs: Array.from(inputs, (id) => id ?? ""), attributes }, move);
    });
    return { ...graph, initializers, nodes };
  };
  return move(model);
}
