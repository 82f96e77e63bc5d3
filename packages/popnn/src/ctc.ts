/** The recursions of connectionist temporal classification, on logarithms. */

import {
  concat,
  type DebugInfo,
  Execute,
  FLOAT,
  type Graph,
  INT,
  Input,
  Output,
  type Sequence,
  type Tensor,
  Vector,
  type VertexType,
  WriteUndef,
} from "@emu/poplar";
import { ceilDiv, NUM_WORKERS, range } from "@emu/poplar/internal";
import { cachedKernel, f32x4, forLanes, forRange, i32, type Pointer } from "@emu/poplar/internal/kernel";
import { expr, map, Operation, reduce } from "@emu/popops";
import { exp, log } from "@emu/popops/internal";
import { mapTensorLinearly } from "@emu/poputil";
import { addBlockGrid, addVertexAt, TileBalancer } from "@emu/poputil/internal";

const { _1, _2, _3, _4, Add, And, Const, Equal, Exp, Lt, Not, NotEqual, Or, PlaceHolder, Select, Sub } = expr;

/** Stands for the logarithm of 0. Being finite, it gives no NaN, and a check of the floats passes. */
const IMPOSSIBLE = -1e30;
/** A tile takes at least so many steps of a sequence, unless they would fill more than `MAX_MEMORY` of it. */
const MIN_STEPS = 32;
const MAX_MEMORY = 1 / 16;
/** Worker cycles: for each state, three exponentials, a logarithm, and the arithmetic around them. */
const CYCLES = { fixed: 30, perStep: 20, perState: 36 };

/** Each row of `out` sums the paths that reach each state after one more step. `first` is the row before them. */
function pathsVertex(): VertexType {
  const name = "popnn::CtcPaths";
  const floats = Input(Vector(FLOAT));
  return cachedKernel(name, () => ({
    name,
    fields: { first: floats, emissions: floats, skips: floats, out: Output(Vector(FLOAT)) },
    emit(v, tile) {
      const states = v.first.length;
      // Two states that no path is in come before the first.
      const leaving = tile.scratch(FLOAT);
      leaving.storeLanes(f32x4.const(-Infinity), 2);
      const step = (before: Pointer, emissions: Pointer, out: Pointer): void => {
        forLanes(states, 4, (state, count) => {
          const [paths, emitted] = [before, emissions].map((row) => row.plus(state).loadLanes(count));
          leaving.plus(state).storeLanes(f32x4.add(paths, emitted), count, 2);
        });
        forLanes(states, 4, (state, count) => {
          const [far, near, same] = range(3).map((at) => leaving.plus(state).loadLanes(count, at));
          const terms = [same, near, f32x4.add(far, v.skips.plus(state).loadLanes(count))];
          const largest = terms.reduce((a, b) => f32x4.max(a, b), f32x4.const(IMPOSSIBLE));
          const total = terms.map((term) => exp(f32x4.sub(term, largest))).reduce((a, b) => f32x4.add(a, b));
          out.plus(state).storeLanes(f32x4.max(f32x4.add(largest, log(total)), IMPOSSIBLE), count);
        });
      };
      step(v.first, v.emissions, v.out);
      forRange(states, v.out.length, states, (at) =>
        step(v.out.plus(i32.sub(at, states)), v.emissions.plus(at), v.out.plus(at)),
      );
    },
    cycles: ({ first, out }) =>
      NUM_WORKERS *
      (CYCLES.fixed +
        (out.length / first.length) *
          (CYCLES.perStep + ceilDiv(first.length, NUM_WORKERS) * CYCLES.perState)),
    scratchBytes: ({ first }) => (first.length + 2) * FLOAT.size,
  }));
}

/** The [steps + 1, batch, states] sums of the paths that reach each state. Tiles take turns along each sequence. */
function sumPaths(
  graph: Graph,
  first: Tensor,
  emissions: Tensor,
  skips: Tensor,
  prog: Sequence,
  debug: DebugInfo,
): Tensor {
  const [steps, batch, states] = emissions.shape();
  if (steps * batch === 0) return first.expand([0]).broadcast(steps + 1, 0);
  const target = graph.getTarget();
  const fitting = Math.floor((MAX_MEMORY * target.getBytesPerTile()) / (states * FLOAT.size));
  const stepsEach = Math.max(1, Math.min(MIN_STEPS, fitting), ceilDiv(steps * batch, target.getNumTiles()));
  const grid = addBlockGrid(graph, FLOAT, emissions.shape(), [Math.min(steps, stepsEach), 1, states], debug);
  const paths = concat([first.expand([0]), grid.tensor], 0);
  const tileOf = TileBalancer.of(graph).claimBeside(emissions, grid.numBlocks);
  const turns = range(ceilDiv(steps, stepsEach)).map(() => graph.addComputeSet(debug));
  for (const [i, { begin, end, storage }] of grid.blocks().entries()) {
    const [step, sample] = begin;
    const fields = {
      first: paths.at(step).at(sample),
      emissions: emissions.slice(begin, end),
      skips: skips.at(sample),
      out: storage,
    };
    addVertexAt(graph, turns[step / stepsEach], pathsVertex(), fields, tileOf(i), storage);
  }
  prog.add(new WriteUndef(grid.tensor, debug));
  for (const turn of turns) prog.add(new Execute(turn, debug));
  return paths;
}

/** A batch of targets as states: a blank, and then each label with a blank after it. The integers are ints. */
export interface CtcLattice {
  /** [steps, batch, states] floats: the log-probability of each state's class. */
  readonly emissions: Tensor;
  /** [batch, states]: each state's class. */
  readonly classes: Tensor;
  /** [batch]: how many steps, and how many labels, each sample has. */
  readonly inputLengths: Tensor;
  readonly targetLengths: Tensor;
}

/** Each target's log-likelihood, −infinity where it cannot be aligned; and if wanted, its gradient by the emissions. */
export function ctcLikelihood(
  graph: Graph,
  lattice: CtcLattice,
  withGradient: boolean,
  prog: Sequence,
  debug: DebugInfo,
): Tensor[] {
  const [steps, batch, states] = lattice.emissions.shape();
  const run = (e: expr.Expr, ...operands: Tensor[]): Tensor => map(graph, e, operands, prog, debug);
  const counted = (length: number): Tensor => {
    const t = graph.addConstant(INT, [length], range(length), debug);
    mapTensorLinearly(graph, t);
    return t;
  };
  const only = (condition: expr.Expr, value: expr.Expr = Const(0, FLOAT)): expr.Expr =>
    Select(value, Const(IMPOSSIBLE, FLOAT), condition);
  const state = counted(states).expand([0]).broadcast(batch, 0);
  const labels = lattice.targetLengths.expand([1]);
  const isRunning = run(Lt(_1, _2), counted(steps).expand([1, 1]), lattice.inputLengths.expand([1]));
  const isLast = run(Equal(_1, Add(_2, _2)), state, labels);
  // Once its input has ended, a path waits in the last state.
  const emissions = run(Select(_1, only(_2), _3), lattice.emissions, isLast, isRunning);
  const from = (first: Tensor, emitted: Tensor, classes: Tensor): Tensor => {
    const twoBefore = concat([classes.slice(0, 1, 1).broadcast(2, 1), classes], 1).slice(0, states, 1);
    return sumPaths(graph, first, emitted, run(only(NotEqual(_1, _2)), classes, twoBefore), prog, debug);
  };

  const before = from(run(only(Lt(_1, 2)), state), emissions, lattice.classes);
  const total = reduce(graph, run(only(_2, _1), before.at(steps), isLast), [1], Operation.MAX, prog, debug);
  const isPossible = (value: expr.Expr): expr.Expr => Not(Lt(value, IMPOSSIBLE / 2));
  const likelihood = run(Select(_1, Const(-Infinity, FLOAT), isPossible(_1)), total);
  if (!withGradient) return [likelihood];

  const ends = run(only(Or(_3, Equal(Add(_1, 1), Add(_2, _2)))), state, labels, isLast);
  const mirrored = (t: Tensor): Tensor => t.reverse(0).reverse(2);
  const after = mirrored(from(ends.reverse(1), mirrored(emissions), lattice.classes.reverse(1)));
  const share = Select(Exp(Sub(Add(Add(_1, _2), _3), _4)), 0, And(PlaceHolder(5), isPossible(_4)));
  const paths = [before.slice(0, steps, 0), emissions, after.slice(1, steps + 1, 0)];
  return [likelihood, run(share, ...paths, total.expand([1]), isRunning)];
}
