/** Turns a plan into variables, vertices and steps. */
import {
  type ComputeSet,
  type DebugInfo,
  Execute,
  type Graph,
  type Sequence,
  type Tensor,
  WriteUndef,
} from "@emu/poplar";
import { getOrCreate, sum } from "@emu/poplar/internal";
import { addWholeForm } from "@emu/poplar/internal/kernel";
import { VertexFamily, viewRegion } from "@emu/poplar/internal/layout";
import { type Epilogue, NO_EPILOGUE } from "../kernels/epilogue.js";
import { partialKernel, tailOf } from "../kernels/partial.js";
import { reduceKernel } from "../kernels/reduce.js";
import type { Plan } from "../plan/plan.js";
import { hasSingleTaps, isDepthwise } from "../plan/problem.js";
import { BlockInputs } from "./block-inputs.js";
import { createOutput, type Output } from "./output.js";
import { type OutputBlock, type Schedule, scheduleOf } from "./schedule.js";
import { type PlanTiles, tilesFor } from "./tiles.js";
import { wholeProduct } from "./whole.js";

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
  readonly output: Output;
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
}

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
  let used = 0;
  const starts = lengths.map((length, i) => {
    const start = used;
    for (let way = 0; way < plan.ways; way++, used += length)
      graph.mapRun(storage, used, length, tileOf(begin + i, way));
    return start;
  });
  return { storage, starts };
}

/** One step of sums: into `partials`, or where there are none, finished and into the output. */
function addSums(
  call: PlannedCall,
  cs: ComputeSet,
  round: Round,
  step: number,
  partials: Partials | undefined,
): void {
  const { graph, plan, schedule, operands } = call;
  const { problem, multiplier } = plan;
  const { input, weights } = operands;
  const spec = {
    input: problem.types.input,
    output: partials ? problem.types.partials : problem.types.output,
    accumulates: step > 0,
    epilogue: partials ? NO_EPILOGUE : call.epilogue,
    depthwise: isDepthwise(problem),
    singleTaps: hasSingleTaps(problem),
    multiplier,
  };
  const families = new Map<number, VertexFamily>();
  const newFamily = (tail: number): VertexFamily => {
    const family = new VertexFamily(graph, cs, partialKernel({ ...spec, tail }));
    if (input.hasMetadata()) {
      family.connect("inMetadata", input.getMetadata());
      family.connect("weightsMetadata", weights.getMetadata());
    }
    return family;
  };
  for (let index = round.begin; index < round.end; index++) {
    const { groups, outChans } = schedule.blocks[index].channels;
    const tail = tailOf(spec.input, (spec.depthwise ? groups : outChans).count);
    const family = getOrCreate(families, tail, () => newFamily(tail));
    if (partials)
      addBlockSums(call, family, index, step, partials.storage, partials.starts[index - round.begin]);
    else addBlockResults(call, family, index);
  }
}

/** A block's vertices for one step, one for each way. They write rows of `out`, from `start`. */
function addBlockSums(
  { plan: { ways }, tileOf, schedule: { blocks, chunks }, operands, inputs }: PlannedCall,
  family: VertexFamily,
  index: number,
  step: number,
  out: Tensor,
  start: number,
): void {
  const block = blocks[index];
  const length = lengthOf(block);
  const inputChunks = inputs.inputs(operands.input, block);
  const weightsChunks = inputs.weights(operands.weights, block);
  family.set("rows", block.pixels.rows);
  family.set("groups", block.channels.groups.count);
  family.set("outChans", block.channels.outChans.count);
  for (let way = 0, chunk = step * ways; way < ways && chunk < chunks.length; way++, chunk++) {
    const list = block.lists[chunk < chunks.length - 1 ? 0 : 1];
    family.connect("in", inputChunks[chunk]);
    family.connect("weights", weightsChunks[chunk]);
    family.connectRun("out", out, start + way * length, length);
    family.connect("workList", inputs.workList(list));
    family.set("inChans", chunks[chunk].count);
    family.set("positions", list.positions);
    family.add(tileOf(index, way));
  }
}

/** The one vertex of a block that needs no partials. */
function addBlockResults(call: PlannedCall, family: VertexFamily, index: number): void {
  const { schedule, operands, inputs, output } = call;
  const { bias, residual } = operands;
  if (bias) family.connect("bias", inputs.bias(bias, schedule.blocks[index]));
  if (residual) family.connect("residual", inputs.residual(residual, schedule.blocks[index]));
  addBlockSums(call, family, index, 0, output.storage, output.starts[index]);
}

/** The vertices that add up a block's rows of `partials`, which begin at `start`. */
function addBlockReduction(
  { plan, tileOf, schedule, operands, inputs, output }: PlannedCall,
  family: VertexFamily,
  index: number,
  partials: Tensor,
  start: number,
): void {
  const block = schedule.blocks[index];
  const { width } = block.channels;
  const bias = operands.bias && inputs.bias(operands.bias, block);
  const residual = operands.residual && inputs.residual(operands.residual, block);
  const shares = output.shares[index];
  const strides = [lengthOf(block), 1];
  for (let way = 0, begin = 0; way < shares.length; begin += shares[way++]) {
    const length = shares[way];
    family.connect(
      "partials",
      viewRegion(partials, { offset: start + begin, sizes: [plan.ways, length], strides }),
    );
    family.connectRun("out", output.storage, output.starts[index] + begin, length);
    if (bias && length < width) family.connectRun("bias", bias, begin % width, length);
    else if (bias) family.connect("bias", bias);
    if (residual) family.connectRun("residual", residual, begin, length);
    family.add(tileOf(index, way));
  }
}

function addReduction(call: PlannedCall, cs: ComputeSet, round: Round, { storage, starts }: Partials): void {
  const family = new VertexFamily(call.graph, cs, reduceKernel(call.plan.problem.types, call.epilogue));
  for (let index = round.begin; index < round.end; index++)
    addBlockReduction(call, family, index, storage, starts[index - round.begin]);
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
  const output = createOutput(graph, plan, tileOf, debug.child("out"));
  const { tensor, shares } = output;
  if (shares.length === 0) return tensor;
  const schedule = scheduleOf(plan);
  const { bias, residual, clamp } = operands;
  const epilogue = { bias: bias !== undefined, residual: residual !== undefined, clamp };
  const inputs = new BlockInputs(graph, schedule, tileOf, debug.child("workLists"));
  const call = { graph, plan, tileOf, schedule, operands, epilogue, output, inputs };
  const computeSets: ComputeSet[] = [];
  const execute = (name: string, addVertices: (cs: ComputeSet) => void): void => {
    const cs = graph.addComputeSet(debug.child(name));
    addVertices(cs);
    computeSets.push(cs);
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
  addWholeForm(computeSets, () => wholeProduct(plan, operands, tensor));
  return tensor;
}
