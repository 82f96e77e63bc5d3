import { Call, Copy, type Graph, type GraphFunction, type Sequence, type Tensor } from "@emu/poplar";
import { getOrCreate, range } from "@emu/poplar/internal";
import type { ModelGraph } from "../../ir/model.js";
import { freeNamesOf } from "../../ir/walk.js";
import { type AttributesOf, attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { GrownGraph } from "../../opx/devicex.js";
import type { Opx } from "../../opx/opx.js";
import { checkOutputCount, unlessShapesVary } from "./iteration.js";

const attributes = { callee: attr.graph().required() };
type CallOpx = Opx<AttributesOf<typeof attributes>>;

interface Callee {
  readonly parameters: readonly Tensor[];
  readonly body: GraphFunction;
  readonly outputs: GrownGraph["outputs"];
}

/** The functions that each Poplar graph has, by `signatureOf`. */
const callees = new WeakMap<Graph, Map<string, Callee>>();

/** Every Call in a file holds its own copy of the callee, so equal ones are told by their contents. */
function signatureOf(callee: ModelGraph, opx: CallOpx): string {
  const inputs = range(opx.numInputs()).map((index) => [opx.inType(index), opx.inShape(index)]);
  return JSON.stringify([inputs, callee], (_, value) => {
    if (value instanceof Map) return [...value];
    if (value?.bytes instanceof Uint8Array)
      return [String(value), new TextDecoder("latin1").decode(value.bytes)];
    return typeof value === "bigint" || typeof value === "number"
      ? `${Object.is(value, -0) ? "-" : ""}${value}`
      : value;
  });
}

function define(opx: CallOpx): Callee {
  const parameters = opx.getInTensors().map((argument) => opx.clone(argument, "parameter"));
  const inputs = parameters.map((parameter, index) => opx.devicex.fromTensor(parameter, opx.inType(index)));
  const { program, outputs } = opx.devicex.growGraph(opx.attrs.callee, inputs);
  return { parameters, body: opx.graph().addFunction(program), outputs };
}

function growCalled(opx: CallOpx, prog: Sequence): void {
  const known = getOrCreate(callees, opx.graph(), () => new Map<string, Callee>());
  const { parameters, body, outputs } = getOrCreate(known, signatureOf(opx.attrs.callee, opx), () =>
    define(opx),
  );
  for (const [i, argument] of opx.getInTensors().entries())
    prog.add(new Copy(argument, parameters[i], opx.debugContext("argument")));
  prog.add(new Call(body, opx.debugContext()));
  for (const [i, { tensor, type }] of outputs.entries())
    if (opx.hasOutput(i)) opx.setOutTensor(i, opx.cloneNcopy(prog, tensor, "result"), type);
}

function growInlined(opx: CallOpx): void {
  const inputs = range(opx.numInputs()).map((index) => opx.input(index));
  for (const [i, output] of opx.devicex.inlineGraph(opx.attrs.callee, inputs).entries())
    opx.devicex.setOutput(i, output);
}

/** A callee is compiled once for each set of shapes, unless it reads outer tensors or an argument decides a shape. */
export const callOp = defineOp({
  inputs: [0, Infinity],
  outputs: [1, Infinity],
  attributes,
  countOutputs: ({ callee }) => callee?.outputs.length,
  grow(opx, prog) {
    checkOutputCount(opx.attrs.callee, opx.numOutputs());
    if (freeNamesOf(opx.attrs.callee).length > 0) growInlined(opx);
    else
      unlessShapesVary(
        () => growCalled(opx, prog),
        () => growInlined(opx),
      );
  },
});
