/** Folds an operator that only makes views: it is grown on a scratch graph, and its views are followed on the host. */
import { DebugContext, DebugInfo, Graph, Sequence, Target, type Tensor } from "@emu/poplar";
import { getOrCreate } from "@emu/poplar/internal";
import {
  type Box,
  forEachBox,
  invertBox,
  simplifyBox,
  type Variable,
  variableOf,
} from "@emu/poplar/internal/layout";
import type { Node } from "../ir/model.js";
import type { OpDefinition } from "../opx/definition.js";
import type { Devicex, ModelTensor } from "../opx/devicex.js";
import { createOpx } from "../registry.js";
import { type DataType, deviceType, type Storage, storageOf } from "../tensors/data-type.js";
import { bytesOf, Literal } from "../tensors/literal.js";

/** A literal's storage as integers, so that copying keeps every bit of a NaN. */
function wordsOf(data: Storage): Storage {
  return data instanceof Float32Array ? new Uint32Array(data.buffer, data.byteOffset, data.length) : data;
}

function copyBox(source: Storage, destination: Storage, box: Box): void {
  // Ordered by the destination, so that the innermost loop writes consecutive elements.
  const { from: to, to: from, dims } = simplifyBox(invertBox(box));
  const copy = (level: number, read: number, write: number): void => {
    const { size, from: writeStep, to: readStep } = dims[level];
    if (level > 0) for (let i = 0; i < size; i++) copy(level - 1, read + i * readStep, write + i * writeStep);
    else for (let i = 0; i < size; i++) destination[write + i * writeStep] = source[read + i * readStep];
  };
  if (dims.length === 0) destination[to] = source[from];
  else copy(dims.length - 1, from, to);
}

function decline(): never {
  throw new Error("The operator needs the tiles.");
}

class ViewFolder implements Devicex {
  readonly graph = new Graph(Target.createCPUTarget());
  readonly debug = new DebugInfo(new DebugContext("", "", { file: "", line: 0 }), "popart");
  readonly outputs: (Literal | undefined)[] = [];
  readonly #sources = new Map<Variable, Literal>();
  readonly #tensors = new Map<Literal, Tensor>();

  constructor(
    readonly node: Node,
    readonly inputs: readonly (Literal | undefined)[],
    readonly wanted: readonly boolean[],
    private readonly maxLength: number,
  ) {}

  read(literal: Literal): Tensor {
    return getOrCreate(this.#tensors, literal, () => {
      const tensor = this.graph.addVariable(deviceType(literal.type), literal.dims, this.debug.child());
      const variable = variableOf(tensor);
      if (variable) this.#sources.set(variable, literal);
      return tensor;
    });
  }

  fromTensor(tensor: Tensor, type: DataType): Literal {
    const boxes: [Literal, Box][] = [];
    forEachBox(tensor, (variable, box) => boxes.push([this.#sources.get(variable) ?? decline(), box]));
    if (boxes.some(([source]) => source.type !== type)) decline();
    const dims = tensor.shape();
    const first = boxes[0]?.[0];
    const isWhole = first?.length === tensor.numElements() && tensor.isContiguous();
    if (isWhole || (first?.isUniform && boxes.every(([source]) => source === first)))
      return first.reshape(dims);
    if (tensor.numElements() > this.maxLength || boxes.some(([source]) => source.length > this.maxLength))
      decline();
    const data = new (storageOf(type))(tensor.numElements());
    const words = new Map<Literal, Storage>();
    for (const [source, box] of boxes)
      copyBox(
        getOrCreate(words, source, () => wordsOf(source.storage())),
        wordsOf(data),
        box,
      );
    return new Literal(type, dims, bytesOf(data));
  }

  setOutput(index: number, tensor: ModelTensor): void {
    this.outputs[index] = tensor as Literal;
  }

  readonly evaluate = (literal: ModelTensor): Literal => literal as Literal;
  readonly constantOf = this.evaluate;
  readonly fromLiteral = this.evaluate;
  readonly mayOverwrite = decline;
  readonly fromExpr = decline;
  readonly addVariable = decline;
  readonly inlineGraph = decline;
  readonly growGraph = decline;
  readonly clone = decline;
}

/** The node's outputs; or `undefined` if it needs the tiles, would store over `maxLength` elements, or is wrong. */
export function foldViews(
  node: Node,
  definition: OpDefinition,
  inputs: readonly (Literal | undefined)[],
  maxLength: number,
): (Literal | undefined)[] | undefined {
  const wanted = node.outputs.map((name) => name !== "");
  const folder = new ViewFolder(node, inputs, wanted, maxLength);
  const prog = new Sequence();
  try {
    createOpx(node, definition, folder).grow(prog);
  } catch {
    // Growing it on the tiles reports whatever is wrong, with the node's name.
    return undefined;
  }
  return prog.isEmpty() && wanted.every((isWanted, i) => !isWanted || folder.outputs[i])
    ? folder.outputs
    : undefined;
}
