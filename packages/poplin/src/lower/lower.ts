/** Turns a plan into variables, vertices and steps. */
import {
  type ComputeSet,
  type Connection,
  type DebugInfo,
  Execute,
  type Graph,
  type Sequence,
  type Tensor,
  type VertexType,
  WriteUndef,
} from "@emu/poplar";
import { getOrCreate, range, sum } from "@emu/poplar/internal";
import { viewRegion, viewRun } from "@emu/poplar/internal/layout";
import { type Epilogue, NO_EPILOGUE } from "../kernels/epilogue.js";
import { partialKernel, tailOf } from "../kernels/partial.js";
import { reduceKernel } from "../kernels/reduce.js";
import type { Plan } from "../plan/plan.js";
import { hasSingleTaps, isDepthwise } from "../plan/problem.js";
import { BlockInputs } from "./block-inputs.js";
import { createOutput, type Output } from "./output.js";
import { type OutputBlock, type Schedule, scheduleOf } from "./schedule.js";
import { type PlanTiles, tilesFor } from "./tiles.js";

/** Work that the last stage does to each sum, in this order, before it rounds it. */
export interface Fused {
  /** One for each output channel. */
  readonly bias?: Tensor;
  /** Of the output's shape. */
  readonly residual?: Tensor;
  /** The least and the greatest result, for floating point. NaN passes. */
  readonly clamp?: readonly [number, number];
}

/** In the shapes of a `Problem`. The bias is [groups, outChans]. */
export interface Operands extends Fused {
  readonly input: Tensor;
  readonly weights: Tensor;
}

/** One product or convolution, with all that its steps share. */
interface PlannedCall {
  readonly graph: Graph;
  readonly plan: Plan;
  readonly tileOf: PlanTiles;
  readonly schedule: Schedule;
  readonly operands: Operands;
  readonly epilogue: Epilogue;
  readonly shares: Output["shares"];
  readonly inputs: BlockInputs;
}

/** The blocks from `begin` up to `end`. */
interface Round {
  readonly begin: number;
  readonly end: number;
}

/** For each block of a round, a row of sums for each of its ways. */
interface Partials {
  readonly storage: Tensor;
  readonly starts: readonly number[];
  readonly rows: readonly (readonly Tensor[])[];
}

type Connections = Record<string, Connection>;

function lengthOf({ pixels, channels }: OutputBlock): number {
  return pixels.count * channels.width;
}

function addPartials(
  { graph, plan, tileOf, schedule }: PlannedCall,
  { begin, end }: Round,
  debug: DebugInfo,
): Partials {
  const lengths = schedule.blocks.slice(begin, end).map(lengthOf);
  const storage = graph.addVariable(
    plan.problem.types.partials,
    [sum(lengths) * plan.ways],
    debug.child("partials"),
  );
  const ways = range(plan.ways);
  const starts: number[] = [];
  let used = 0;
  const rows = lengths.map((length, i) => {
    starts.push(used);
    return ways.map((way) => {
      const row = viewRun(storage, used, length);
      graph.setTileMapping(row, tileOf(begin + i, way));
      used += length;
      return row;
    });
  });
  return { storage, starts, rows };
}

/** What the epilogue reads for a whole block. */
function epilogueEdges(
  { operands, inputs }: PlannedCall,
  block: OutputBlock,
): { bias?: Tensor; residual?: Tensor } {
  const { bias, residual } = operands;
  return {
    ...(bias && { bias: inputs.bias(bias, block) }),
    ...(residual && { residual: inputs.residual(residual, block) }),
  };
}

/** One step of sums: into `partials`, or where there are none, finished and into the output. */
function addSums(
  call: PlannedCall,
  cs: ComputeSet,
  round: Round,
  step: number,
  partials: Partials | undefined,
): void {
  const { graph, plan, tileOf, schedule, operands, shares, inputs } = call;
  const { problem, multiplier, ways } = plan;
  const { input, weights } = operands;
  const { blocks, chunks } = schedule;
  const spec = {
    input: problem.types.input,
    output: partials ? problem.types.partials : problem.types.output,
    accumulates: step > 0,
    epilogue: partials ? NO_EPILOGUE : call.epilogue,
    depthwise: isDepthwise(problem),
    singleTaps: hasSingleTaps(problem),
    multiplier,
  };
  const kernels = new Map<number, VertexType>();
  const fields: Connections = input.hasMetadata()
    ? { inMetadata: input.getMetadata(), weightsMetadata: weights.getMetadata() }
    : {};
  for (let index = round.begin; index < round.end; index++) {
    const block = blocks[index];
    const { groups, outChans } = block.channels;
    const tail = tailOf(spec.input, (spec.depthwise ? groups : outChans).count);
    const kernel = getOrCreate(kernels, tail, () => partialKernel({ ...spec, tail }));
    const inputChunks = inputs.inputs(input, block);
    const weightsChunks = inputs.weights(weights, block);
    const outs = partials ? partials.rows[index - round.begin] : shares[index];
    if (!partials) Object.assign(fields, epilogueEdges(call, block));
    fields.rows = block.pixels.rows;
    fields.groups = groups.count;
    fields.outChans = outChans.count;
    for (let way = 0, chunk = step * ways; way < ways && chunk < chunks.length; way++, chunk++) {
      const list = block.lists[chunk < chunks.length - 1 ? 0 : 1];
      fields.in = inputChunks[chunk];
      fields.weights = weightsChunks[chunk];
      fields.out = outs[way];
      fields.workList = inputs.workList(list);
      fields.inChans = chunks[chunk].count;
      fields.positions = list.positions;
      graph.setTileMapping(graph.addVertex(cs, kernel, fields), tileOf(index, way));
    }
  }
}

function addReduction(call: PlannedCall, cs: ComputeSet, round: Round, partials: Partials): void {
  const { graph, plan, tileOf, schedule, shares, epilogue } = call;
  const kernel = reduceKernel(plan.problem.types, epilogue);
  const fields: Connections = {};
  for (let index = round.begin; index < round.end; index++) {
    const block = schedule.blocks[index];
    const { width } = block.channels;
    const { bias, residual } = epilogueEdges(call, block);
    const strides = [lengthOf(block), 1];
    for (let way = 0, begin = 0; way < shares[index].length; way++) {
      const out = shares[index][way];
      const length = out.numElements();
      const offset = partials.starts[index - round.begin] + begin;
      fields.partials = viewRegion(partials.storage, { offset, sizes: [plan.ways, length], strides });
      fields.out = out;
      if (bias) fields.bias = length < width ? viewRun(bias, begin % width, length) : bias;
      if (residual) fields.residual = viewRun(residual, begin, length);
      graph.setTileMapping(graph.addVertex(cs, kernel, fields), tileOf(index, way));
      begin += length;
    }
  }
}

/** Adds a plan's steps to `prog`, and returns the output as [pixels…, groups, outChans]. */
export function lower(
  graph: Graph,
  plan: Plan,
  operands: Operands,
  prog: Sequence,
  debug: DebugInfo,
): Tensor {
  const tileOf = tilesFor(graph, plan);
  const { tensor, shares } = createOutput(graph, plan, tileOf, debug.child("out"));
  if (shares.length === 0) return tensor;
  const schedule = scheduleOf(plan);
  const { bias, residual, clamp } = operands;
  const epilogue = { bias: bias !== undefined, residual: residual !== undefined, clamp };
  const inputs = new BlockInputs(graph, schedule, tileOf, debug.child("workLists"));
  const call = { graph, plan, tileOf, schedule, operands, epilogue, shares, inputs };
  const execute = (name: string, addVertices: (cs: ComputeSet) => void): void => {
    const cs = graph.addComputeSet(debug.child(name));
    addVertices(cs);
    prog.add(new Execute(cs, debug));
  };

  if (plan.rounds > 1) prog.add(new WriteUndef(tensor, debug));
  for (let begin = 0; begin < shares.length; begin += plan.blocksPerRound) {
    const round = { begin, end: Math.min(shares.length, begin + plan.blocksPerRound) };
    const partials = plan.ways * plan.steps > 1 ? addPartials(call, round, debug) : undefined;
    for (let step = 0; step < plan.steps; step++)
      execute("convolve", (cs) => addSums(call, cs, round, step, partials));
    if (partials) execute("reduce", (cs) => addReduction(call, cs, round, partials));
  }
  return tensor;
}
