import {
  BOOL,
  type DebugContextLike,
  type DebugInfo,
  Execute,
  type Graph,
  Input,
  Output,
  PoplarError,
  type Sequence,
  type Tensor,
  type Type,
  Vector,
  type VertexType,
} from "@emu/poplar";
import { option, parseOptions } from "@emu/poplar/internal";
import { cachedKernel, laneCount, mutable } from "@emu/poplar/internal/kernel";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { addBlockGrid, addVertexAt, checkCall, TileBalancer } from "@emu/poputil/internal";
import { checkArithmeticType, checkDimension } from "./arguments.js";
import { Arrangement } from "./arrangement.js";
import { forEachLine, LINE_FIELDS, type LineForm, lineCycles, lineSizes } from "./line-kernel.js";
import { laneType, monoid } from "./monoid.js";
import { foldCycles, planReduction } from "./plan.js";
import { Stages } from "./stages.js";

/** Options of `cumulativeSum`. */
export interface CumulativeSumOptions {
  /** Whether an element is left out of its own sum, so that the first is 0. */
  readonly exclusive?: boolean;
  /** Whether the sums run from the last element to the first. */
  readonly reverse?: boolean;
}

const NAMES = { add: "Sum", mul: "Product" } as const;

type ScanOp = keyof typeof NAMES;

/** A load, an addition and a store. */
const COST_OVER_FOLD = 3;

/** Each sum needs the one before it, so vectors always lie across lines. With `carries`, a line starts from `start`. */
function scanVertex(op: ScanOp, type: Type, exclusive: boolean, carries: boolean, width: number): VertexType {
  const lanes = laneCount(type);
  const form: LineForm = { lanes, across: true, rest: width % lanes, key: `${width % lanes}` };
  const name = `popops::Cumulative${NAMES[op]}<${type},${exclusive},${carries}>`;
  return cachedKernel(`${name} ${form.key}`, () => ({
    name,
    fields: {
      in: Input(Vector(type)),
      start: Input(Vector(laneType(type))),
      out: Output(Vector(type)),
      ...LINE_FIELDS,
    },
    emit(v) {
      const { identity, combine } = monoid(op, type);
      forEachLine(form, v, (line) => {
        const total = mutable(carries ? line.load(v.start) : identity);
        line.each((vector) => {
          const next = combine(total, vector.load(v.in));
          vector.store(v.out, exclusive ? total : next);
          total.set(next);
        });
      });
    },
    cycles: (v) => lineCycles(type, { ...v, width: Math.max(2, v.width) }, COST_OVER_FOLD * foldCycles(type)),
    flops: (v) => (type.isFloatingPoint() ? v.in.length : 0),
  }));
}

/** Where lines are cut between tiles, each part starts from a scan of the parts' totals. */
function scan(
  op: ScanOp,
  graph: Graph,
  lines: Tensor,
  exclusive: boolean,
  prog: Sequence,
  debug: DebugInfo,
): Tensor {
  const type = lines.elementType();
  const { block } = planReduction(graph.getTarget(), lines.shape(), type);
  let starts: Tensor | undefined;
  if (block[1] < lines.dim(1)) {
    const stages = new Stages(graph, debug);
    const [totals] = stages.fold(0, [lines], [block], { monoid: op }, laneType(type));
    stages.addTo(prog);
    starts = scan(op, graph, totals, true, prog, debug);
  }
  const none = graph.addVariable(laneType(type), [0], debug);
  const grid = addBlockGrid(graph, type, lines.shape(), block, debug);
  const tileOf = TileBalancer.of(graph).claimBeside(lines, grid.numBlocks);
  const computeSet = graph.addComputeSet(debug);
  for (const [i, { begin, end, sizes, storage }] of grid.blocks().entries()) {
    const part = begin[1] / block[1];
    const vertexType = scanVertex(op, type, exclusive, starts !== undefined, sizes[2]);
    const fields = {
      in: lines.slice(begin, end),
      start: starts?.slice(begin.with(1, part), end.with(1, part + 1)) ?? none,
      out: storage,
      ...lineSizes(sizes),
    };
    addVertexAt(graph, computeSet, vertexType, fields, tileOf(i), storage);
  }
  prog.add(new Execute(computeSet, debug));
  return grid.tensor;
}

/** The running sums along one dimension. Halves accumulate in float, and integers wrap. */
export function cumulativeSum(
  graph: Graph,
  input: Tensor,
  dim: number,
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: CumulativeSumOptions,
): Tensor {
  return cumulative("add", graph, input, dim, prog, debugContext, options);
}

/** `cumulativeSum`, or the running products. */
export function cumulative(
  op: ScanOp,
  graph: Graph,
  input: Tensor,
  dim: number,
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: CumulativeSumOptions,
): Tensor {
  const api = `cumulative${NAMES[op]}`;
  checkCall(api, graph, { input }, prog);
  checkDimension(api, input, dim);
  checkArithmeticType(api, input.elementType());
  if (input.elementType() === BOOL)
    throw new PoplarError("unsupported-type", `${api} takes no bools. Cast them to int first.`);
  const parsed = parseOptions(api, options, { exclusive: option.flag(false), reverse: option.flag(false) });
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { input, dim, ...parsed });
  if (input.numElements() === 0) return debug.addOutput(graph.clone(input, debug));
  const arrangement = new Arrangement(input, [dim]);
  const turn = (lines: Tensor): Tensor => (parsed.reverse ? lines.reverse(1) : lines);
  const sums = scan(op, graph, turn(arrangement.lines), parsed.exclusive, prog, debug);
  return debug.addOutput(arrangement.restore(turn(sums)));
}
