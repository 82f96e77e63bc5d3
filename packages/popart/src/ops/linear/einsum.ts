import { INT, PoplarError, type Sequence, type Tensor } from "@emu/poplar";
import { product, range, show, showShape } from "@emu/poplar/internal";
import { matMulGrouped } from "@emu/poplin";
import { cast, mul, Operation, reduce } from "@emu/popops";
import { attr, invalidAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { Backward, Gradients } from "../../opx/gradient.js";
import type { Opx } from "../../opx/opx.js";
import { planOptionsOf } from "../../opx/plan-options.js";
import { counted, reshaped } from "../../opx/shorthands.js";
import { deviceType, isFloat } from "../../tensors/data-type.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { mismatch } from "../inputs.js";

/** A tensor with a label on each dimension. The dimensions of an ellipsis are ".0", ".1"…, from the right. */
interface Operand {
  readonly tensor: Tensor;
  readonly labels: readonly string[];
}

const TERM = /^([a-zA-Z]*)(\.\.\.)?([a-zA-Z]*)$/;
const LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const MAX_OPERANDS = 64;

/** The labels of each input and of the output. */
export function parseEquation(
  equation: string,
  ranks: readonly number[],
): { inputs: string[][]; output: string[] } {
  const fault = (problem: string): PoplarError =>
    invalidAttribute("equation", `is ${show(equation)}, ${problem}.`);
  const labelsOf = (term: string, hidden: (letters: number) => number): string[] => {
    const match = TERM.exec(term);
    if (!match) throw fault(`but ${show(term)} is not letters with at most one ellipsis`);
    const [, before, ellipsis, after] = match;
    const count = ellipsis ? Math.max(0, hidden(before.length + after.length)) : 0;
    return [...before, ...range(count).map((i) => `.${count - 1 - i}`), ...after];
  };
  const [left, ...right] = equation.replace(/\s/g, "").split("->");
  const terms = left.split(",");
  if (terms.length !== ranks.length) throw fault(`but the node has ${ranks.length} inputs`);
  const inputs = terms.map((term, i) => {
    const labels = labelsOf(term, (letters) => ranks[i] - letters);
    if (labels.length !== ranks[i]) throw fault(`but input ${i} has ${ranks[i]} dimensions`);
    return labels;
  });
  const all = inputs.flat();
  const hidden = new Set(all.filter((label) => label.startsWith(".")));
  const once = all.filter((label) => !hidden.has(label) && all.indexOf(label) === all.lastIndexOf(label));
  const output = labelsOf(
    right.length > 0 ? right.join("->") : `...${once.sort().join("")}`,
    () => hidden.size,
  );
  if (output.some((label, i) => !all.includes(label) || output.indexOf(label) !== i))
    throw fault("whose output repeats a letter, or has one that no input has");
  return { inputs, output };
}

/** The size of each label. Between inputs, a size of 1 broadcasts. */
function sizesOf(operands: readonly Operand[]): Map<string, number> {
  const sizes = new Map<string, number>();
  for (const [i, { tensor, labels }] of operands.entries()) {
    for (const [dim, label] of labels.entries()) {
      const [size, known = 1] = [tensor.dim(dim), sizes.get(label)];
      if (size !== tensor.dim(labels.indexOf(label)) || (size !== known && size !== 1 && known !== 1))
        throw mismatch(
          `Dimension ${dim} of input ${i}, ${showShape(tensor.shape())}, differs from another of the same label.`,
        );
      sizes.set(label, size === 1 ? known : size);
    }
  }
  return sizes;
}

/** A view in which each label is on one dimension, a diagonal, and no dimension has the size 1. */
function simplify({ tensor, labels }: Operand): Operand {
  const second = labels.findIndex((label, dim) => labels.indexOf(label) !== dim);
  if (second < 0) {
    const kept = range(labels.length).filter((dim) => tensor.dim(dim) !== 1);
    return {
      tensor: tensor.reshape(kept.map((dim) => tensor.dim(dim))),
      labels: kept.map((dim) => labels[dim]),
    };
  }
  const first = labels.indexOf(labels[second]);
  const others = range(labels.length).filter((dim) => dim !== first && dim !== second);
  const diagonal = tensor
    .dimShuffle([first, second, ...others])
    .flatten(0, 2)
    .subSample(tensor.dim(first) + 1, 0);
  return simplify({ tensor: diagonal, labels: [first, ...others].map((dim) => labels[dim]) });
}

/** Contracts operands two at a time, each pair as one grouped matrix product. */
class Contraction {
  constructor(
    private readonly opx: Opx<unknown>,
    private readonly prog: Sequence,
    private readonly sizes: ReadonlyMap<string, number>,
    private readonly output: readonly string[],
  ) {}

  of(inputs: readonly Operand[]): Tensor {
    let operands = inputs.map((operand, i) => this.sumOut(operand, inputs.toSpliced(i, 1)));
    while (operands.length > 1) {
      // The pair with the smallest result goes first, which avoids most outer products.
      const pairs = operands.flatMap((a, i) =>
        operands.slice(0, i).map((b, j) => {
          const rest = operands.toSpliced(i, 1).toSpliced(j, 1);
          const kept = [...new Set([...a.labels, ...b.labels])].filter((label) => this.isNeeded(label, rest));
          return { a: b, b: a, rest, size: product(this.shapeOf(kept)) };
        }),
      );
      const { a, b, rest } = pairs.reduce((best, pair) => (pair.size < best.size ? pair : best));
      operands = [this.multiply(a, b, rest), ...rest];
    }
    const present = this.output.filter((label) => operands[0].labels.includes(label));
    return this.arrange(operands[0], [present]).reshape(this.shapeOf(this.output));
  }

  private shapeOf(labels: readonly string[]): number[] {
    return labels.map((label) => this.sizes.get(label) as number);
  }

  private isNeeded(label: string, others: readonly Operand[]): boolean {
    return this.output.includes(label) || others.some(({ labels }) => labels.includes(label));
  }

  /** A view with one dimension for each group of labels. */
  private arrange({ tensor, labels }: Operand, groups: readonly string[][]): Tensor {
    const shuffled = tensor.dimShuffle(groups.flat().map((label) => labels.indexOf(label)));
    return shuffled.reshape(groups.map((group) => product(this.shapeOf(group))));
  }

  private sumOut({ tensor, labels }: Operand, others: readonly Operand[]): Operand {
    const dims = range(labels.length).filter((dim) => !this.isNeeded(labels[dim], others));
    if (dims.length === 0) return { tensor, labels };
    const sums = reduce(this.opx.graph(), tensor, dims, Operation.ADD, this.prog, this.opx.debugContext());
    return { tensor: sums, labels: labels.filter((_, dim) => !dims.includes(dim)) };
  }

  private multiply(a: Operand, b: Operand, others: readonly Operand[]): Operand {
    const shared = a.labels.filter((label) => b.labels.includes(label));
    const batch = shared.filter((label) => this.isNeeded(label, others));
    const inner = shared.filter((label) => !batch.includes(label));
    const [rows, columns] = [a, b].map(({ labels }) => labels.filter((label) => !shared.includes(label)));
    const [left, right] = [this.arrange(a, [batch, rows, inner]), this.arrange(b, [batch, inner, columns])];
    const args = [this.opx.graph(), left, right, this.prog, this.opx.debugContext()] as const;
    const result =
      inner.length > 0 ? matMulGrouped(...args, planOptionsOf(this.opx, "matmul")) : mul(...args);
    const labels = [...batch, ...rows, ...columns];
    return { tensor: result.reshape(this.shapeOf(labels)), labels };
  }
}

/** An input's gradient is the contraction of the output's gradient with the other inputs. */
function einsumGradients(node: Backward<{ readonly equation: string }>): Gradients {
  const { nodes, apply, where } = node;
  const operands = nodes.inputs.map((_, i) => node.input(i));
  const { inputs, output } = parseEquation(
    node.attrs.equation,
    operands.map(({ dims }) => dims.length),
  );
  // Dimensions of size 1 are dropped, since they broadcast. Those of an ellipsis get letters.
  const [tensors, terms] = [
    [...operands, node.dy],
    [...inputs, output],
  ];
  const kept = terms.map((labels, i) => labels.filter((_, dim) => tensors[i].dims[dim] !== 1));
  const squeezed = tensors.map((t) =>
    reshaped(
      nodes,
      t,
      t.dims.filter((size) => size !== 1),
    ),
  );
  const distinct = [...new Set(kept.flat())];
  const spell = (labels: readonly string[]): string =>
    labels.map((label) => LETTERS[distinct.indexOf(label)]).join("");
  return operands.map(({ dims }, i) => {
    if (!node.needs(i)) return undefined;
    const others = kept.toSpliced(i, 1);
    const firsts = inputs[i].map((label) => inputs[i].indexOf(label));
    // Along a label that no other term has, the gradient is the same everywhere.
    const varies = (label: string, dim: number): boolean =>
      firsts[dim] === dim && dims[dim] !== 1 && others.some((labels) => labels.includes(label));
    const equation = `${others.map(spell).join(",")}->${spell(inputs[i].filter(varies))}`;
    const sums = node.add("Einsum", squeezed.toSpliced(i, 1), { equation });
    const positions = (dim: number): ModelTensor => counted(nodes, "int32", dims[dim], dims.length - 1 - dim);
    // A repeated label reads only a diagonal.
    return firsts.reduce(
      (gradient, first, dim) =>
        first === dim ? gradient : where(apply("Equal", positions(first), positions(dim)), gradient, 0),
      reshaped(
        nodes,
        sums,
        inputs[i].map((label, dim) => (varies(label, dim) ? dims[dim] : 1)),
      ),
    );
  });
}

export const Einsum = defineOp({
  since: 12,
  inputs: [1, MAX_OPERANDS],
  attributes: { equation: attr.string().required() },
  grow(opx, prog) {
    const type = opx.inType(0);
    if (type === "bool" || range(opx.numInputs()).some((index) => opx.inType(index) !== type))
      throw new PoplarError("type-mismatch", "The inputs must be numbers, all of one type.");
    // Products of small integers are summed as ints, which wrap to the same result.
    const isSmall = !isFloat(type) && deviceType(type).size < INT.size;
    const tensors = opx
      .getInTensors()
      .map((t) => (isSmall ? cast(opx.graph(), t, INT, prog, opx.debugContext()) : t));
    const { inputs, output } = parseEquation(
      opx.attrs.equation,
      tensors.map((t) => t.rank()),
    );
    const operands = tensors.map((tensor, i) => ({ tensor, labels: inputs[i] }));
    const result = new Contraction(opx, prog, sizesOf(operands), output).of(operands.map(simplify));
    return isSmall ? cast(opx.graph(), result, deviceType(type), prog, opx.debugContext()) : result;
  },
  gradient: einsumGradients,
});
