/** The one path that every element-wise call takes. */
import {
  type DebugContextLike,
  type DebugInfo,
  Execute,
  type Graph,
  PoplarError,
  type Tensor,
} from "@emu/poplar";
import { option, parseOptions, sameShape, show, showShape } from "@emu/poplar/internal";
import { addWholeForm } from "@emu/poplar/internal/kernel";
import { sameElements, untangled, withoutRepeats } from "@emu/poplar/internal/layout";
import { duplicate, PoplibsOpDebugInfo } from "@emu/poputil";
import { broadcastShapes, checkWritable, type TileBox, tileBoxesOf } from "@emu/poputil/internal";
import { toExpr } from "../expr/build.js";
import type { Expr } from "../expr/tree.js";
import { type Formula, toFormula } from "../formula/formula.js";
import { createOutput } from "./layout.js";
import { untangledInputs } from "./operand.js";
import { outputBoxes } from "./output-boxes.js";
import { checkDestination, type Destination, Placement } from "./placement.js";
import { addMapVertices } from "./vertices.js";
import { wholeMap } from "./whole.js";

/** Options of element-wise operations. PopLibs' own choose among its codelets, so they change nothing here. */
export interface MapOptions {
  /**
   * Types constants as PopLibs does. Each is converted to the type beside it as in C, so −1 may stand beside an
   * unsigned tensor; and one with no type beside it, such as a `Cast`'s whole operand, is an error.
   */
  readonly poplibsRules?: boolean | string;
  readonly enableGenerateCodelet?: boolean | string;
  readonly forceGenerateCodelet?: boolean | string;
  readonly enableVectorBroadcastOptimisations?: boolean | string;
  readonly enableExpressionOptimizations?: boolean | string;
}

const IGNORED_OPTIONS = [
  "enableGenerateCodelet",
  "forceGenerateCodelet",
  "enableVectorBroadcastOptimisations",
  "enableExpressionOptimizations",
];

/** A public call, for its checks and its record in the profile. */
export interface Call {
  readonly api: string;
  readonly graph: Graph;
  readonly prog: Destination;
  /** Its own arguments, by name. */
  readonly args: Readonly<Record<string, unknown>>;
  readonly debugContext: DebugContextLike | undefined;
  readonly options?: MapOptions | undefined;
}

function isSame(a: Tensor, b: Tensor): boolean {
  return (
    a === b || (a.elementType() === b.elementType() && sameShape(a.shape(), b.shape()) && sameElements(a, b))
  );
}

function check(
  { api, graph, prog, options }: Call,
  e: Expr,
  inputs: readonly Tensor[],
  out?: Tensor,
): Formula {
  if (!Array.isArray(inputs))
    throw new PoplarError("invalid-argument", `${api} takes an array of tensors, not ${show(inputs)}.`);
  const named = Object.fromEntries(Array.from(inputs, (input, i) => [`input ${i + 1}`, input]));
  checkDestination(api, graph, named, prog);
  const { poplibsRules } = parseOptions(api, options, { poplibsRules: option.flag(false) }, IGNORED_OPTIONS);
  return toFormula(
    api,
    toExpr(`${api}'s expression`, e),
    inputs.map((input) => input.elementType()),
    inputs.map((input) => inputs.findIndex((other) => isSame(input, other))),
    out?.elementType(),
    poplibsRules,
  );
}

/** `plainBoxes` are those of `untangled(output)`. */
function execute(
  call: Call,
  formula: Formula,
  inputs: readonly Tensor[],
  output: Tensor,
  plainBoxes: readonly TileBox[],
  debug: DebugInfo,
): void {
  const { graph, prog } = call;
  const plain = untangledInputs(output, inputs);
  const [out, boxes] = plain ? [untangled(output), plainBoxes] : [output, boxesFor(call, output)];
  const tensors = (plain ?? inputs).map((tensor, i) => (inputs[i] === output ? out : tensor));
  if (boxes.length === 0) return;
  const computeSet = prog instanceof Placement ? prog.computeSet : graph.addComputeSet(debug);
  addMapVertices(graph, computeSet, formula, tensors, out, boxes, !(prog instanceof Placement));
  if (prog instanceof Placement) return;
  const { length } = boxes;
  addWholeForm([computeSet], () => wholeMap(formula, tensors, out, length));
  prog.add(new Execute(computeSet, debug));
}

function boxesFor({ api, graph, prog }: Call, out: Tensor): TileBox[] {
  const tile = prog instanceof Placement ? prog.tile : undefined;
  if (tile === undefined) return outputBoxes(api, graph, out);
  return tileBoxesOf(graph.getTopLevelGraph(), out).map((box) => ({ ...box, tile }));
}

/** Checks an `applyToNew`, and returns the function that adds it to the graph. */
export function prepareToNew(call: Call, e: Expr, inputs: readonly Tensor[]): () => Tensor {
  const { api, graph } = call;
  const formula = check(call, e, inputs);
  const shape = broadcastShapes(
    api,
    inputs.map((input) => input.shape()),
  );
  return () => {
    const debug = new PoplibsOpDebugInfo(graph, call.debugContext, api, call.args);
    const compact = inputs.map(withoutRepeats);
    const out = createOutput(graph, formula.type, shape, compact, debug);
    const tensors = formula.inputs.map((index) => compact[index]);
    execute(call, formula, tensors, out, boxesFor(call, untangled(out)), debug);
    return debug.addOutput(out);
  };
}

/** Evaluates `e` into a new tensor. */
export function applyToNew(call: Call, e: Expr, inputs: readonly Tensor[]): Tensor {
  return prepareToNew(call, e, inputs)();
}

/** As in PopLibs, an input may have more dimensions than the output, if the extra ones at the front are 1. */
function withinRankOf(out: Tensor, input: Tensor): Tensor {
  const shape = input.shape();
  const extra = shape.splice(0, shape.length - out.rank());
  return extra.length > 0 && extra.every((size) => size === 1) ? input.reshape(shape) : input;
}

/** Checks an `applyInto`, and adds nothing to the graph. */
export function checkInto(
  call: Call,
  e: Expr,
  inputs: readonly Tensor[],
  out: Tensor,
): { formula: Formula; boxes: TileBox[] } {
  const { api, graph, prog } = call;
  checkDestination(api, graph, { output: out }, prog);
  const formula = check(call, e, inputs, out);
  if (formula.type !== out.elementType())
    throw new PoplarError(
      "type-mismatch",
      `${api}: the result is ${formula.type}, but the output is ${out}. Cast the result, or give another output.`,
    );
  const shape = broadcastShapes(
    api,
    [out, ...inputs].map((tensor) => withinRankOf(out, tensor).shape()),
  );
  if (!sameShape(shape, out.shape()))
    throw new PoplarError(
      "shape-mismatch",
      `${api}: the inputs broadcast to ${showShape(shape)}, which is larger than the output, ${out}.`,
    );
  checkWritable(api, "its output", out);
  if (prog instanceof Placement && inputs.some((input) => !isSame(input, out) && input.intersectsWith(out)))
    throw new PoplarError(
      "invalid-argument",
      `${api}: an input shares elements with the output, ${out}, and a compute set cannot copy it first. Duplicate the input.`,
    );
  return { formula, boxes: boxesFor(call, untangled(out)) };
}

/** Evaluates `e` into `out`. Inputs that share elements with `out` are read as they were before the call. */
export function applyInto(call: Call, e: Expr, inputs: readonly Tensor[], out: Tensor): void {
  const { api, graph, prog } = call;
  const { formula, boxes } = checkInto(call, e, inputs, out);
  const debug = new PoplibsOpDebugInfo(graph, call.debugContext, api, call.args);
  const tensors = formula.inputs.map((index) => {
    const input = withinRankOf(out, inputs[index]);
    if (isSame(input, out)) return out;
    const compact = withoutRepeats(input);
    if (prog instanceof Placement || !compact.intersectsWith(out)) return compact;
    return duplicate(graph, compact, prog, debug.child("before"));
  });
  execute(call, formula, tensors, out, boxes, debug);
}
