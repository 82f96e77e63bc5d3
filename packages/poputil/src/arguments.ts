/** Checks that library calls make before they add anything to a graph. */

import { FLOAT, Graph, HALF, PoplarError, Sequence, type Tensor, type Type } from "@emu/poplar";
import { checkInstance, sameShape, show, showShape } from "@emu/poplar/internal";

/** Checks the graph, and that each of `tensors` is one of its own. */
export function checkTensors(api: string, graph: Graph, tensors: Readonly<Record<string, Tensor>>): void {
  checkInstance(`${api}'s graph`, graph, Graph);
  for (const [name, tensor] of Object.entries(tensors)) graph.ownTensor(`${api}'s ${name}`, tensor);
}

/** `checkTensors`, for a call that also adds steps to `prog`. */
export function checkCall(
  api: string,
  graph: Graph,
  tensors: Readonly<Record<string, Tensor>>,
  prog: Sequence,
): void {
  checkTensors(api, graph, tensors);
  checkInstance(`${api}'s prog`, prog, Sequence);
}

export function checkFlags(api: string, flags: Readonly<Record<string, boolean>>): void {
  for (const [name, flag] of Object.entries(flags))
    if (typeof flag !== "boolean")
      throw new PoplarError("invalid-argument", `${api}: ${name} must be true or false, not ${show(flag)}.`);
}

export function checkOneElement(api: string, name: string, t: Tensor): void {
  if (t.numElements() !== 1)
    throw new PoplarError("shape-mismatch", `${api}: ${name} is ${t}, but must be one element.`);
}

/** `source` says where `shape` comes from, such as "that of the product". */
export function checkTensorShape(
  api: string,
  name: string,
  t: Tensor,
  shape: readonly number[],
  source?: string,
): void {
  if (sameShape(t.shape(), shape)) return;
  throw new PoplarError(
    "shape-mismatch",
    `${api}: ${name} is ${t}, but must have the shape ${showShape(shape)}${source ? `, which is ${source}` : ""}.`,
  );
}

/** Checks a type that is an argument itself. */
export function checkTypeAmong(api: string, name: string, type: Type, allowed: readonly Type[]): void {
  if (!allowed.includes(type))
    throw new PoplarError(
      "unsupported-type",
      `${api}: ${name} must be ${allowed.join(" or ")}, not ${type}.`,
    );
}

export function checkElementType(api: string, name: string, tensor: Tensor, allowed: readonly Type[]): void {
  if (allowed.includes(tensor.elementType())) return;
  throw new PoplarError(
    "type-mismatch",
    `${api}: ${name} is ${tensor}, but must be ${allowed.join(" or ")}. Cast it first.`,
  );
}

/** Checks that each of `tensors` holds floats or halves. */
export function checkFloats(api: string, tensors: Readonly<Record<string, Tensor>>): void {
  for (const [name, tensor] of Object.entries(tensors)) checkElementType(api, name, tensor, [FLOAT, HALF]);
}

/** A factor that is a number, or a tensor of one float or half. */
export function checkScale(api: string, graph: Graph, name: string, scale: number | Tensor): void {
  if (typeof scale === "number") return;
  checkTensors(api, graph, { [name]: scale });
  checkOneElement(api, name, scale);
  checkElementType(api, name, scale, [FLOAT, HALF]);
}

export function checkWritable(api: string, name: string, tensor: Tensor): void {
  if (tensor.isParallelWriteable()) return;
  const fault = tensor.containsConstant()
    ? "holds a constant"
    : "names some element twice, as a broadcast does";
  throw new PoplarError(
    "not-writable",
    `${api} writes to ${name}, but ${show(tensor.getDebugStr())} ${fault}. Duplicate it first.`,
  );
}
