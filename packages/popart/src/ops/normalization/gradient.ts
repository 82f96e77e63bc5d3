/** The one gradient of every normalization that subtracts a mean, or divides by a root mean square. */
import type { Sequence, Tensor } from "@emu/poplar";
import { product, range } from "@emu/poplar/internal";
import { invStdDevOf, normalise, normBackward } from "@emu/popnn/internal";
import { broadcastToMatch } from "@emu/poputil";
import { attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { Backward, Gradients } from "../../opx/gradient.js";
import { normalizeAxes, type Opx } from "../../opx/opx.js";
import { castTo, reshaped } from "../../opx/shorthands.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { emuOperator } from "../emu-operator.js";
import { EPSILON, floating, inverseRms, onlyAlong, setFromFloats } from "./operands.js";

const INPUT = { x: 0, scale: 1, bias: 2, gradient: 3, mean: 4, variance: 5 };

/** Input `index`, if it is given, with the rank of `x`. */
function ranked(opx: Opx<unknown>, index: number, x: Tensor): Tensor | undefined {
  const t = opx.getOptionalInTensor(index);
  if (t) broadcastToMatch(floating(t), x.shape());
  return t?.reshape([...new Array(x.rank() - t.rank()).fill(1), ...t.shape()]);
}

/** What whitens `x`. Unless the forward pass has kept its statistics, they are found again, which takes no memory in between. */
function whitening(
  opx: Opx<{ epsilon: number; centred: number }>,
  x: Tensor,
  dims: readonly number[],
  prog: Sequence,
): { acts: Tensor; mean?: Tensor; invStdDev: Tensor } {
  const [graph, debug, { epsilon, centred }] = [opx.graph(), opx.debugContext(), opx.attrs];
  const [mean, variance] = [INPUT.mean, INPUT.variance].map((index) => ranked(opx, index, x));
  if (variance) return { acts: x, mean, invStdDev: invStdDevOf(graph, variance, epsilon, prog, debug) };
  if (!centred) return { acts: x, invStdDev: inverseRms(opx, x, dims, prog) };
  const { output, invStdDev } = normalise(graph, x, dims, epsilon, {}, prog, debug);
  return { acts: output, invStdDev };
}

/** The gradients of a normalization's input, scale and bias. The bias gives only its shape. */
export const NormalizationGrad = defineOp({
  inputs: [4, 6],
  outputs: [1, 3],
  attributes: { ...EPSILON, axes: attr.ints([]), centred: attr.int(1) },
  grow(opx, prog) {
    const x = floating(opx.getInTensor(INPUT.x));
    const dims = normalizeAxes(opx.attrs.axes, x.rank());
    const broadcastDims = (index: number): number[] | undefined =>
      opx.hasOutput(index)
        ? range(x.rank()).filter((axis) => (opx.inShape(index).at(axis - x.rank()) ?? 1) === 1)
        : undefined;
    const terms = whitening(opx, x, dims, prog);
    const gradient = broadcastToMatch(floating(opx.getInTensor(INPUT.gradient)), x.shape());
    const { input, gamma, beta } = normBackward(
      opx.graph(),
      { ...terms, gradient, gamma: ranked(opx, INPUT.scale, x) },
      {
        dims: opx.hasOutput(INPUT.x) ? dims : undefined,
        gammaDims: broadcastDims(INPUT.scale),
        betaDims: broadcastDims(INPUT.bias),
        isWhitened: terms.acts !== x,
        isUncentred: !opx.attrs.centred,
      },
      prog,
      opx.debugContext(),
    );
    for (const [index, sums] of [
      [INPUT.scale, gamma],
      [INPUT.bias, beta],
    ] as const)
      if (sums) setFromFloats(opx, index, ([value]) => value, [sums.reshape(opx.inShape(index))], index);
    return [input];
  },
});

/** How a node normalises its first input. Its next two, if it has them, are the scale and the bias. */
export interface NormForm {
  /** The axes that share statistics. */
  readonly dims: readonly number[];
  readonly epsilon: number;
  readonly isUncentred?: boolean;
  /** The shapes in which the input and the parameters are seen; by default, their own. */
  readonly shape?: readonly number[];
  readonly parameterShape?: readonly number[];
  /** The mean and the variance, in the parameters' shape, if the forward pass has kept them. */
  readonly statistics?: readonly ModelTensor[];
}

/** What the input gets from the outputs after the first: the mean, if there is one, and the inverse deviation. */
function throughStatistics(
  node: Backward<unknown>,
  input: ModelTensor,
  { dims, epsilon, isUncentred }: NormForm,
): ModelTensor {
  const { nodes, apply, minus, over, plus, square, times } = node;
  const x = castTo(nodes, input, "float32");
  const kept = onlyAlong(
    x.dims,
    range(x.dims.length).filter((axis) => !dims.includes(axis)),
  );
  const gradientOf = (index: number): ModelTensor =>
    node.hasOutputGradient(index)
      ? reshaped(nodes, castTo(nodes, node.outputGradient(index), "float32"), kept)
      : nodes.scalar("float32", 0);
  const meanOf = (t: ModelTensor): ModelTensor =>
    nodes.add("ReduceMean", [t, nodes.ints(dims)], { noop_with_empty_axes: 1 });
  const centred = isUncentred ? x : minus(x, meanOf(x));
  const slope = times(
    gradientOf(isUncentred ? 1 : 2),
    apply("Pow", plus(meanOf(square(centred)), epsilon), -1.5),
  );
  return over(
    minus(isUncentred ? 0 : gradientOf(1), times(slope, centred)),
    product(dims.map((dim) => x.dims[dim])),
  );
}

export function normGradient(node: Backward<unknown>, form: NormForm): Gradients {
  const { dims, epsilon, isUncentred, shape, parameterShape, statistics = [] } = form;
  const { nodes } = node;
  const seenAs = (t: ModelTensor | undefined, as: readonly number[] | undefined) =>
    t && as ? reshaped(nodes, t, as) : t;
  const [x, dy] = [node.x, node.dy].map((t) => seenAs(t, shape) as ModelTensor);
  const [scale, bias, ...kept] = [nodes.inputs[1], nodes.inputs[2], ...statistics].map((t) =>
    seenAs(t, parameterShape),
  );
  const found = nodes.addMany(
    bias ? 3 : scale ? 2 : 1,
    emuOperator("NormalizationGrad"),
    [x, scale, bias, dy, ...kept],
    { axes: dims, epsilon, centred: !isUncentred },
  );
  if (kept.length === 0 && [1, 2].some(node.hasOutputGradient))
    found[0] = node.plus(castTo(nodes, found[0], "float32"), throughStatistics(node, x, form));
  return found.map((gradient, index) =>
    parameterShape ? reshaped(nodes, gradient, node.input(index).dims) : gradient,
  );
}
