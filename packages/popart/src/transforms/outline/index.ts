/** Outlining: equal stretches of nodes become calls of one function, so that their code is compiled and stored once. */
import { getOrCreate } from "@emu/poplar/internal";
import { ContentMap } from "../../ir/contents.js";
import { EMU_DOMAIN, type Node, nameOf } from "../../ir/model.js";
import type { TypedGraph, TypedInput, TypedNode, TypedTensor } from "../../ir/typed.js";
import type { Patch, Transform } from "../patch.js";
import { findRepeats } from "./repeats.js";
import { Schedule, type Stretch } from "./schedule.js";

/** Tells which inputs every call may take from the first. */
class Identities {
  readonly #constants = new ContentMap<TypedTensor>();
  readonly #numbers = new Map<TypedTensor, number>();

  /** Equal for one tensor, and for equal constants that are no weights: a weight stands for whatever training gives. */
  of({ tensor, read, value }: TypedInput): number {
    const isPlain = tensor.literal && (value || (tensor.literal.isUniform && read !== "weight"));
    const first = isPlain ? this.#constants.getOrCreate(tensor.literal, () => tensor) : tensor;
    return getOrCreate(this.#numbers, first, () => this.#numbers.size);
  }
}

function callOp(ops: readonly Node[]): Node {
  const [first, last] = [ops[0], ops[ops.length - 1]];
  return {
    name: `${nameOf(first)} to ${nameOf(last)}`,
    domain: EMU_DOMAIN,
    type: "Call",
    opset: 1,
    inputs: [],
    outputs: [],
    attributes: new Map(),
    ipu: first.ipu,
    stage: first.stage,
    origin: first.origin,
    pass: first.pass,
  };
}

function replaceWithCalls(patch: Patch, schedule: Schedule, stretches: readonly Stretch[]): void {
  const instances = stretches.map(({ begin, length }) => schedule.nodes.slice(begin, begin + length));
  const members = instances.map((nodes) => new Set<TypedNode | undefined>(nodes));
  const identities = new Identities();
  const parameters = new Map<
    string,
    { readonly tensor: TypedTensor; readonly args: readonly TypedInput[] }
  >();
  const results: { readonly tensor: TypedTensor; readonly ofCalls: readonly TypedTensor[] }[] = [];
  const own = new Map<TypedTensor, TypedTensor>();

  const inBody = (input: TypedInput, at: number, index: number): TypedTensor => {
    const made = own.get(input.tensor);
    if (made) return made;
    const args = instances.map((nodes) => nodes[at].inputs[index] as TypedInput);
    const ids = args.map((arg) => identities.of(arg));
    if (ids.every((id) => id === ids[0])) return input.tensor;
    const { name, type, dims, dependence } = input.tensor;
    return getOrCreate(parameters, ids.join(), () => ({ tensor: { name, type, dims, dependence }, args }))
      .tensor;
  };
  const madeInBody = (output: TypedTensor, at: number, index: number): TypedTensor => {
    const tensor = { ...output };
    own.set(output, tensor);
    const ofCalls = instances.map((nodes) => nodes[at].outputs[index] as TypedTensor);
    const leaves = (each: TypedTensor, call: number): boolean =>
      patch.readersOf(each).some(({ node }) => !members[call].has(node));
    if (ofCalls.some(leaves)) results.push({ tensor, ofCalls });
    return tensor;
  };
  const nodes = instances[0].map((node, at) => ({
    ...node,
    inputs: node.inputs.map((input, i) => (input?.read ? { ...input, tensor: inBody(input, at, i) } : input)),
    outputs: node.outputs.map((output, i) => output && madeInBody(output, at, i)),
  }));
  const body: TypedGraph = {
    inputs: Array.from(parameters.values(), ({ tensor }) => tensor),
    outputs: results.map(({ tensor }) => tensor),
    nodes,
    isOutlined: true,
  };
  for (const [call, replaced] of instances.entries()) {
    const standsFor = replaced.map(({ op }) => op);
    const merged: TypedNode = {
      op: callOp(standsFor),
      inputs: Array.from(parameters.values(), ({ args }) => ({ tensor: args[call].tensor, read: "tensor" })),
      outputs: results.map(({ ofCalls }) => ofCalls[call]),
      bodies: [body],
      form: "program",
      standsFor,
    };
    for (const node of replaced) patch.spliceNodes(node, node === replaced[0] ? [merged] : []);
  }
}

/** `threshold` is the least that a stretch must be worth: see `Schedule.values`. */
export function outline(threshold: number): Transform {
  return (patch) => {
    if (patch.graph.isOutlined || threshold === Infinity) return;
    const schedule = new Schedule(patch.graph);
    for (const stretches of findRepeats(schedule, threshold)) replaceWithCalls(patch, schedule, stretches);
  };
}
