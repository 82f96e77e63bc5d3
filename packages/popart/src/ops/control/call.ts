import { Call, Copy, type Graph, type GraphFunction, type Sequence, type Tensor } from "@emu/poplar";
import { getOrCreate, range } from "@emu/poplar/internal";
import { ContentMap } from "../../ir/contents.js";
import { type AttributesOf, attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { GrownGraph } from "../../opx/devicex.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import type { Opx } from "../../opx/opx.js";
import { type ModelTensor, showType } from "../../tensors/model-tensor.js";
import { checkOutputCount } from "./iteration.js";

/** PopART's Builder writes `num_outputs`, which the node's outputs already say. */
const attributes = { callee: attr.graph().required(), num_outputs: attr.int() };
type CallOpx = Opx<AttributesOf<typeof attributes>>;

interface Callee {
  readonly parameters: readonly Tensor[];
  readonly body: GraphFunction;
  readonly outputs: GrownGraph["outputs"];
}

/** The functions that each Poplar graph has, by the arguments' types and the callee. */
const callees = new WeakMap<Graph, ContentMap<Callee>>();

function define(opx: CallOpx): Callee {
  const parameters = opx.getInTensors().map((argument) => opx.clone(argument, "parameter"));
  const inputs = parameters.map((parameter, index) => opx.devicex.fromTensor(parameter, opx.inType(index)));
  const { program, outputs } = opx.devicex.growGraph(opx.attrs.callee, inputs);
  return { parameters, body: opx.graph().addFunction(program), outputs };
}

function growCalled(opx: CallOpx, prog: Sequence): void {
  checkOutputCount(opx.attrs.callee, opx.numOutputs());
  const known = getOrCreate(callees, opx.graph(), () => new ContentMap<Callee>());
  const signature = [range(opx.numInputs()).map((index) => showType(opx.input(index))), opx.attrs.callee];
  const { parameters, body, outputs } = known.getOrCreate(signature, () => define(opx));
  for (const [i, argument] of opx.getInTensors().entries())
    prog.add(new Copy(argument, parameters[i], opx.debugContext("argument")));
  prog.add(new Call(body, opx.debugContext()));
  for (const [i, { tensor, type }] of outputs.entries())
    if (opx.hasOutput(i)) opx.setOutTensor(i, opx.cloneNcopy(prog, tensor, "result"), type);
}

function inlined(opx: CallOpx, nodes: NodeWriter): ModelTensor[] {
  checkOutputCount(opx.attrs.callee, opx.numOutputs());
  const inputs = range(opx.numInputs()).map((index) => nodes.input(index));
  return nodes.inline(opx.attrs.callee, inputs);
}

/** A callee is compiled once for each set of shapes, unless it reads outer tensors or an argument decides a shape. */
export const callOp = defineOp({
  signature: { parameters: ["num_outputs", "callee", "debugName:debugContext"] },
  inputs: [0, Infinity],
  outputs: [1, Infinity],
  attributes,
  countOutputs: ({ callee }) => callee?.outputs.length,
  takes: "containers",
  grow: growCalled,
  expand: inlined,
  // The backward pass needs what each call computes on the way. Outlining finds the equal calls again.
  inTraining: inlined,
});
