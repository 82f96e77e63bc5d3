import {
  type DebugContextLike,
  Execute,
  Field,
  type Graph,
  Input,
  Output,
  PoplarError,
  type Sequence,
  type Tensor,
  type Type,
  UNSIGNED_INT,
  Vector,
  type VertexType,
} from "@emu/poplar";
import { sameShape } from "@emu/poplar/internal";
import { cachedKernel, f32x4, i32x4, i64x2, type V128, v128 } from "@emu/poplar/internal/kernel";
import { withoutRepeats } from "@emu/poplar/internal/layout";
import { broadcastToMatch, PoplibsOpDebugInfo } from "@emu/poputil";
import { addBlockGrid, addVertexAt, checkCall, TileBalancer } from "@emu/poputil/internal";
import { map } from "../elementwise/map.js";
import { _1 } from "../expr/index.js";
import { checkArithmeticType, checkDimension } from "./arguments.js";
import { Arrangement } from "./arrangement.js";
import { forEachLine, LINE_FIELDS, type LineShape, lineCycles, lineForm, lineSizes } from "./line-kernel.js";
import { monoid } from "./monoid.js";
import { foldCycles, gridOf, planReduction } from "./plan.js";

type Extreme = "Min" | "Max";

/** A comparison and two selections for each vector, against the one instruction of a plain fold. */
const COST_OVER_FOLD = 4;

function matches(type: Type, value: V128, best: V128): V128 {
  // If any element is NaN then so is the best, which equals nothing.
  if (type.isFloatingPoint()) return v128.or(f32x4.eq(value, best), f32x4.ne(value, value));
  return (type.size === 8 ? i64x2 : i32x4).eq(value, best);
}

/** In the first stage an element's index is `first` plus its position. In later ones it is in `indices`. */
function extremeVertex(extreme: Extreme, type: Type, isFirst: boolean, block: LineShape): VertexType {
  const form = lineForm(type, block);
  const name = `popops::ReduceArg${extreme}${isFirst ? "" : "Partials"}<${type}>`;
  return cachedKernel(`${name} ${form.key}`, () => ({
    name,
    fields: {
      in: Input(Vector(type)),
      indices: Input(Vector(UNSIGNED_INT)),
      best: Output(Vector(type)),
      index: Output(Vector(UNSIGNED_INT)),
      first: Field(UNSIGNED_INT),
      ...LINE_FIELDS,
    },
    emit(v) {
      const wide = type.size === 8;
      forEachLine(form, v, (line) => {
        const best = line.fold(monoid(`nan${extreme}`, type), 4, (vector) => vector.load(v.in));
        const index = line.fold(monoid("min", UNSIGNED_INT), 1, (vector) => {
          const own = isFirst ? vector.positions() : vector.load(v.indices);
          const words = wide && !isFirst ? i32x4.shuffle(own, own, [0, 0, 1, 1]) : own;
          return v128.or(words, v128.not(matches(type, vector.load(v.in), best)));
        });
        const packed = wide ? i32x4.shuffle(index, index, [0, 2, 0, 2]) : index;
        line.storeRounded(v.best, best);
        line.store(v.index, isFirst ? i32x4.add(packed, v.first.splat()) : packed);
      });
    },
    cycles: (v) => lineCycles(type, v, COST_OVER_FOLD * foldCycles(type), 2),
  }));
}

/** Shortens [outer, length, width] values, and their indices if they are partial results. */
function addStage(
  graph: Graph,
  extreme: Extreme,
  [values, indices]: readonly [Tensor, Tensor?],
  prog: Sequence,
  debug: PoplibsOpDebugInfo,
): [Tensor, Tensor] {
  const type = values.elementType();
  const [outer, length, width] = values.shape();
  const { block } = planReduction(graph.getTarget(), values.shape(), type);
  const shape = [outer, gridOf(values.shape(), block)[1], width];
  const [best, index] = [type, UNSIGNED_INT].map((each) =>
    addBlockGrid(graph, each, shape, block.with(1, 1), debug),
  );
  const tileOf = TileBalancer.of(graph).claimBeside(values, best.numBlocks);
  const computeSet = graph.addComputeSet(debug);
  for (const [i, { begin, end, storage }] of best.blocks().entries()) {
    const first = begin[1] * block[1];
    const part = (t: Tensor): Tensor =>
      t.slice(begin.with(1, first), end.with(1, Math.min(length, first + block[1])));
    const lines = part(values);
    const vertexType = extremeVertex(extreme, type, !indices, lines.shape());
    const fields = {
      in: lines,
      indices: indices ? part(indices) : index.storageOf(i).slice(0, 0),
      best: storage,
      index: index.storageOf(i),
      first,
      ...lineSizes(lines.shape()),
    };
    addVertexAt(graph, computeSet, vertexType, fields, tileOf(i), storage, fields.index);
  }
  prog.add(new Execute(computeSet, debug));
  return [best.tensor, index.tensor];
}

function findExtreme(
  api: string,
  extreme: Extreme,
  graph: Graph,
  input: Tensor,
  prog: Sequence,
  debugContext: DebugContextLike | undefined,
): [Tensor, Tensor] {
  checkCall(api, graph, { input }, prog);
  checkArithmeticType(api, input.elementType());
  const dim = checkDimension(api, input, input.rank() - 1);
  if (input.dim(dim) === 0)
    throw new PoplarError(
      "invalid-shape",
      `${api}: the last dimension of ${input} has no elements to choose from.`,
    );
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { input });
  if (input.numElements() === 0) {
    const empty = (type: Type): Tensor => graph.addVariable(type, input.shape().slice(0, dim), debug);
    return [empty(input.elementType()), empty(UNSIGNED_INT)];
  }
  // Along a broadcast the first element wins, which is the one that is left.
  const arrangement = new Arrangement(withoutRepeats(input), [dim]);
  const shape = input.shape().slice(0, dim);
  const writtenOut = (t: Tensor): Tensor =>
    sameShape(t.shape(), shape) ? t : map(graph, _1, [broadcastToMatch(t, shape)], prog, debug);
  let found = addStage(graph, extreme, [arrangement.lines], prog, debug);
  while (found[0].dim(1) > 1) found = addStage(graph, extreme, found, prog, debug);
  const [values, indices] = found.map((t) => writtenOut(arrangement.restoreReduced(t)));
  debug.addOutputs({ values, indices });
  return [values, indices];
}

/** The largest element along the last dimension, and its unsigned index. The first wins a tie, and a NaN wins. */
export function maxAndArgMax(
  graph: Graph,
  input: Tensor,
  prog: Sequence,
  debugContext?: DebugContextLike,
): [max: Tensor, index: Tensor] {
  return findExtreme("maxAndArgMax", "Max", graph, input, prog, debugContext);
}

/** The smallest element along the last dimension, and its unsigned index. The first wins a tie, and a NaN wins. */
export function minAndArgMin(
  graph: Graph,
  input: Tensor,
  prog: Sequence,
  debugContext?: DebugContextLike,
): [min: Tensor, index: Tensor] {
  return findExtreme("minAndArgMin", "Min", graph, input, prog, debugContext);
}

/** The indices of `maxAndArgMax`. */
export function argMax(graph: Graph, input: Tensor, prog: Sequence, debugContext?: DebugContextLike): Tensor {
  return findExtreme("argMax", "Max", graph, input, prog, debugContext)[1];
}

/** The indices of `minAndArgMin`. */
export function argMin(graph: Graph, input: Tensor, prog: Sequence, debugContext?: DebugContextLike): Tensor {
  return findExtreme("argMin", "Min", graph, input, prog, debugContext)[1];
}
