import {
  Copy,
  type DebugContextLike,
  type DebugInfo,
  FLOAT,
  type Graph,
  HALF,
  Input,
  Output,
  type Sequence,
  type Tensor,
  type Type,
  Vector,
  type VertexType,
} from "@emu/poplar";
import { cachedKernel, f32x4 } from "@emu/poplar/internal/kernel";
import { expr, map, Operation, reduce } from "@emu/popops";
import {
  Arrangement,
  checkDimension,
  exp,
  forEachLine,
  LINE_FIELDS,
  type LineShape,
  lineCycles,
  lineForm,
  log,
  monoid,
} from "@emu/popops/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkFloats, checkWritable } from "@emu/poputil/internal";
import { keepDims, mapWholeLines, wholeLineBlock } from "./whole-lines.js";

/** What `SOFTMAX_SCALED` multiplies by, so that small probabilities survive as halves. It is PopLibs' value. */
export const SOFTMAX_SCALING: number = 62000;

export type SoftmaxKind = "Softmax" | "ScaledSoftmax" | "LogSoftmax";

/** Worker cycles for 64 bits: a maximum, a subtraction, an exponential, a sum and a product. */
const VECTOR_CYCLES = { float: 1 + 3 + 6 + 1 + 3, half: 1 + 3 + 4 + 1 + 3 };

function softmaxVertex(kind: SoftmaxKind, type: Type, block: LineShape): VertexType {
  const form = lineForm(type, block);
  const name = `popnn::${kind}<${type}>`;
  const isLog = kind === "LogSoftmax";
  // Halves are rounded once, at the end.
  const usesScratch = type === HALF && !isLog;
  return cachedKernel(`${name} ${form.key}`, () => ({
    name,
    fields: { in: Input(Vector(type)), out: Output(Vector(type)), ...LINE_FIELDS },
    emit(v, tile) {
      const powers = usesScratch ? tile.scratch(FLOAT) : v.out;
      forEachLine(form, v, (line) => {
        const largest = line.fold(monoid("max", FLOAT), 4, (vector) => vector.load(v.in));
        const total = line.fold(monoid("add", FLOAT), 1, (vector) => {
          const power = exp(f32x4.sub(vector.load(v.in), largest));
          if (!isLog) vector.store(powers, power);
          return power;
        });
        if (isLog) {
          const logTotal = log(total);
          line.each((vector) =>
            vector.store(v.out, f32x4.sub(f32x4.sub(vector.load(v.in), largest), logTotal)),
          );
        } else {
          const scale = f32x4.div(kind === "ScaledSoftmax" ? SOFTMAX_SCALING : 1, total);
          line.each((vector) => vector.store(v.out, f32x4.mul(vector.load(powers), scale)));
        }
      });
    },
    cycles: (v) => lineCycles(type, v, VECTOR_CYCLES[type === HALF ? "half" : "float"], 3),
    flops: (v) => 5 * v.in.length,
    scratchBytes: (v) => (usesScratch ? v.in.length * FLOAT.size : 0),
  }));
}

function stagedSoftmax(
  graph: Graph,
  kind: SoftmaxKind,
  t: Tensor,
  dim: number,
  prog: Sequence,
  debug: DebugInfo,
): Tensor {
  const { _1, _2, _3, Cast, Const, Divide, Exp, Log, Mul, Sub } = expr;
  const along = (input: Tensor, op: Operation): Tensor =>
    keepDims(reduce(graph, input, FLOAT, [dim], op, prog, debug), t, [dim]);
  const run = (e: expr.Expr, operands: Tensor[], type: Type = FLOAT): Tensor =>
    map(graph, Cast(e, type), operands, prog, debug);
  const largest = along(t, Operation.MAX);
  const shifted = Sub(Cast(_1, FLOAT), _2);
  const powers = run(Exp(shifted), [t, largest]);
  const total = along(powers, Operation.ADD);
  if (kind === "LogSoftmax")
    return run(Sub(shifted, _3), [t, largest, run(Log(_1), [total])], t.elementType());
  const scale = run(Divide(Const(kind === "ScaledSoftmax" ? SOFTMAX_SCALING : 1), _1), [total]);
  return run(Mul(_1, _2), [powers, scale], t.elementType());
}

/** Adds a softmax along the last dimension of `t`, which has been checked. */
export function addSoftmax(
  graph: Graph,
  kind: SoftmaxKind,
  t: Tensor,
  prog: Sequence,
  debug: DebugInfo,
): Tensor {
  if (t.numElements() === 0) return graph.clone(t, debug);
  const dim = t.rank() - 1;
  const arrangement = new Arrangement(t, [dim]);
  const block = wholeLineBlock(graph, arrangement.lines);
  if (!block) return stagedSoftmax(graph, kind, t, dim, prog, debug);
  const vertexType = (sizes: LineShape): VertexType => softmaxVertex(kind, t.elementType(), sizes);
  return arrangement.restore(mapWholeLines(graph, arrangement.lines, block, vertexType, prog, debug));
}

export function checkSoftmax(api: string, graph: Graph, t: Tensor, prog: Sequence): void {
  checkCall(api, graph, { t }, prog);
  checkFloats(api, { t });
  checkDimension(api, t, t.rank() - 1);
}

/** The softmax along the last dimension. Each row's maximum is subtracted first, so nothing overflows. */
export function softmax(graph: Graph, t: Tensor, prog: Sequence, debugContext?: DebugContextLike): Tensor {
  checkSoftmax("softmax", graph, t, prog);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "softmax", { t });
  return debug.addOutput(addSoftmax(graph, "Softmax", t, prog, debug));
}

/** The logarithm of `softmax`, which keeps its precision where the probability would underflow. */
export function logSoftmax(graph: Graph, t: Tensor, prog: Sequence, debugContext?: DebugContextLike): Tensor {
  checkSoftmax("logSoftmax", graph, t, prog);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "logSoftmax", { t });
  return debug.addOutput(addSoftmax(graph, "LogSoftmax", t, prog, debug));
}

/** `logSoftmax`, into `t`. */
export function logSoftmaxInPlace(
  graph: Graph,
  t: Tensor,
  prog: Sequence,
  debugContext?: DebugContextLike,
): void {
  checkSoftmax("logSoftmaxInPlace", graph, t, prog);
  checkWritable("logSoftmaxInPlace", "t", t);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "logSoftmaxInPlace", { t });
  prog.add(new Copy(addSoftmax(graph, "LogSoftmax", t, prog, debug), t, debug));
}
