/** What the transforms that merge nodes ask of a pattern. */
import type { TypedNode } from "../ir/typed.js";
import { isOnnxOp } from "../registry.js";
import type { Patch } from "./patch.js";

export function isOnnx({ op }: TypedNode, ...types: string[]): boolean {
  return types.includes(op.type) && isOnnxOp(op);
}

export function numberAttribute({ op }: TypedNode, name: string, fallback: number): number {
  return Number(op.attributes.get(name)?.value ?? fallback);
}

/** The node that alone reads the one output of `node`. */
export function soleReaderOf(node: TypedNode, patch: Patch): TypedNode | undefined {
  const [output] = node.outputs;
  const readers = output && node.outputs.length === 1 ? patch.readersOf(output) : [];
  const reader = readers.length === 1 ? readers[0].node : undefined;
  return reader?.outputs.length === 1 ? reader : undefined;
}
