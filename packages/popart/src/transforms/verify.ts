/** The rules of a typed graph. Tests check them after the analysis and after every transform. */
import { show } from "@emu/poplar/internal";
import { describeNode } from "../ir/model.js";
import { outputsOf, type TypedGraph, type TypedNode, type TypedTensor, tensorsReadBy } from "../ir/typed.js";
import { sameType, showType } from "../tensors/model-tensor.js";
import { findReaders, type Reader } from "./patch.js";

function* storageFaults(
  tensor: TypedTensor,
  maker: TypedNode | undefined,
  readers: readonly Reader[],
): Generator<string> {
  const name = show(tensor.name);
  if (
    (tensor.storage === "readOnce" || tensor.storage === "deferred") &&
    (readers.length !== 1 || !readers[0].node)
  )
    yield `${name} is marked as read once, but is not`;
  if (tensor.storage !== "fused") return;
  if (maker?.form !== "expression") yield `${name} is fused, but no expression makes it`;
  if (
    readers.some(
      ({ node, read }) =>
        read !== "operand" || node?.op.ipu !== maker?.op.ipu || node?.op.stage !== maker?.op.stage,
    )
  )
    yield `${name} is fused, but a reader needs it stored`;
}

function* nodeFaults(node: TypedNode, isDefined: (tensor: TypedTensor) => boolean): Generator<string> {
  const name = describeNode(node.op);
  for (const tensor of tensorsReadBy(node)) {
    if (!isDefined(tensor)) yield `${name} reads ${show(tensor.name)}, which no earlier node makes`;
    if (tensor.literal && !sameType(tensor, tensor.literal))
      yield `${show(tensor.name)} is ${showType(tensor)}, but holds ${tensor.literal}`;
    // One output of an outlined call need not follow from every input.
    if (!node.standsFor && outputsOf(node).some((output) => output.dependence < tensor.dependence))
      yield `${name} claims to depend on less than ${show(tensor.name)}, which it reads`;
  }
  for (const input of node.inputs)
    if (input?.value && !sameType(input.tensor, input.value))
      yield `${name} takes ${input.value} for ${show(input.tensor.name)}, which is ${showType(input.tensor)}`;
  for (const output of outputsOf(node))
    if (isDefined(output)) yield `${name} makes ${show(output.name)}, which is defined already`;
}

function* faultsOf(graph: TypedGraph, isOuter: (tensor: TypedTensor) => boolean): Generator<string> {
  const defined = new Set(graph.inputs);
  const isDefined = (tensor: TypedTensor): boolean =>
    tensor.literal !== undefined || defined.has(tensor) || isOuter(tensor);
  const readers = findReaders(graph);
  for (const input of graph.inputs) yield* storageFaults(input, undefined, readers.get(input) ?? []);
  for (const node of graph.nodes) {
    yield* nodeFaults(node, isDefined);
    for (const body of node.bodies) yield* faultsOf(body, isDefined);
    for (const output of outputsOf(node)) {
      yield* storageFaults(output, node, readers.get(output) ?? []);
      defined.add(output);
    }
  }
  for (const output of graph.outputs)
    if (!isDefined(output)) yield `nothing makes the output ${show(output.name)}`;
}

/** Throws a plain `Error` that names the stage: a broken rule is a bug of emu's, not of the model's. */
export function verify(stage: string, graph: TypedGraph, before = graph): void {
  const faults = [...faultsOf(graph, () => false)];
  for (const side of ["inputs", "outputs"] as const) {
    const [now, then] = [graph, before].map((each) => each[side].map(showType).join(", "));
    if (now !== then) faults.push(`the ${side} went from ${then} to ${now}`);
  }
  if (faults.length > 0) throw new Error(`After ${stage}, ${faults.join("; ")}.`);
}
