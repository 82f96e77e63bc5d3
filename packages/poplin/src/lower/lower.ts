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
import { ceilDiv, getOrCreate, sum, viewRegion } from "@emu/poplar/internal";
import { type Epilogue, NO_EPILOGUE } from "../kernels/epilogue.js";
import { partialKernel, tailOf } from "../kernels/partial.js";
import { reduceKernel } from "../kernels/reduce.js";
import { type Plan, tileOf } from "../plan/plan.js";
import { isDepthwise, tapCount } from "../plan/problem.js";
import { BlockInputs } from "./block-inputs.js";
import { createOutput, type OutputBlock, type Share } from "./output.js";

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

interface Lowering {
  readonly graph: Graph;
  readonly plan: Plan;
  readonly operands: Operands;
  readonly epilogue: Epilogue;
  readonly blocks: readonly OutputBlock[];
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

function addPartials({ graph, plan, blocks }: Lowering, { begin, end }: Round, debug: DebugInfo): Partials {
  const lengths = blocks.slice(begin, end).map((block) => block.length);
  const storage = graph.addVariable(
    plan.problem.types.partials,
    [sum(lengths) * plan.ways],
    debug.child("partials"),
  );
  const starts: number[] = [];
  let used = 0;
  const rows = lengths.map((length, i) => {
    starts.push(used);
    return Array.from({ length: plan.ways }, (_, way) => {
      const row = storage.slice(used, used + length);
      graph.setTileMapping(row, tileOf(plan, begin + i, way));
      used += length;
      return row;
    });
  });
  return { storage, starts, rows };
}

/** For each share of a block, the edges that its epilogue reads. */
function epilogueEdges(
  { operands, blocks, inputs }: Lowering,
  index: number,
): (share: Share) => Record<string, Connection> {
  const { width } = blocks[index];
  const bias = operands.bias && inputs.bias(operands.bias, index);
  const residual = operands.residual && inputs.residual(operands.residual, index);
  return ({ begin, data }) => {
    const length = data.numElements();
    const edges: Record<string, Connection> = {};
    if (bias) edges.bias = length < width ? bias.slice(begin % width, (begin % width) + length) : bias;
    if (residual) edges.residual = residual.slice(begin, begin + length);
    return edges;
  };
}

/** One step of sums: into `partials`, or where there are none, finished and into the output. */
function addSums(
  lowering: Lowering,
  cs: ComputeSet,
  round: Round,
  step: number,
  partials: Partials | undefined,
): void {
  const { graph, plan, operands, blocks, inputs } = lowering;
  const { problem, multiplier, ways } = plan;
  const { input, weights } = operands;
  const depthwise = isDepthwise(problem);
  const taps = tapCount(problem);
  const endChunk = Math.min((step + 1) * ways, Math.max(1, ceilDiv(problem.inChans, plan.chunk)));
  const kernels = new Map<number, VertexType>();
  for (let index = round.begin; index < round.end; index++) {
    const { shape, shares } = blocks[index];
    const [groups, outChans] = shape.slice(-2);
    const tail = tailOf(problem.types.input, depthwise ? groups : outChans);
    const kernel = getOrCreate(kernels, tail, () =>
      partialKernel({
        input: problem.types.input,
        output: partials ? problem.types.partials : problem.types.output,
        accumulates: step > 0,
        epilogue: partials ? NO_EPILOGUE : lowering.epilogue,
        depthwise,
        tail,
        multiplier,
      }),
    );
    const fields = partials ? {} : epilogueEdges(lowering, index)(shares[0]);
    fields.workList = inputs.workList(index);
    fields.positions = inputs.positions(index);
    fields.taps = taps;
    fields.groups = groups;
    fields.outChans = outChans;
    if (input.hasMetadata()) {
      fields.inMetadata = input.getMetadata();
      fields.weightsMetadata = weights.getMetadata();
    }
    for (let chunk = step * ways, way = 0; chunk < endChunk; chunk++, way++) {
      fields.in = inputs.input(input, index, chunk);
      fields.weights = inputs.weights(weights, index, chunk);
      fields.inChans = inputs.chans(chunk);
      fields.out = partials ? partials.rows[index - round.begin][way] : shares[0].data;
      graph.setTileMapping(graph.addVertex(cs, kernel, fields), tileOf(plan, index, way));
    }
  }
}

function addReduction(lowering: Lowering, cs: ComputeSet, round: Round, partials: Partials): void {
  const { graph, plan, blocks, epilogue } = lowering;
  const kernel = reduceKernel(plan.problem.types, epilogue);
  for (let index = round.begin; index < round.end; index++) {
    const { length, shares } = blocks[index];
    const edgesOf = epilogueEdges(lowering, index);
    for (const share of shares) {
      const fields = edgesOf(share);
      fields.out = share.data;
      fields.partials = viewRegion(partials.storage, {
        offset: partials.starts[index - round.begin] + share.begin,
        sizes: [plan.ways, share.data.numElements()],
        strides: [length, 1],
      });
      graph.setTileMapping(graph.addVertex(cs, kernel, fields), share.tile);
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
  const { tensor, blocks } = createOutput(graph, plan, debug.child("out"));
  if (blocks.length === 0) return tensor;
  const { bias, residual, clamp } = operands;
  const epilogue = { bias: bias !== undefined, residual: residual !== undefined, clamp };
  const inputs = new BlockInputs(graph, plan, blocks, debug.child("workLists"));
  const lowering = { graph, plan, operands, epilogue, blocks, inputs };
  const execute = (name: string, addVertices: (cs: ComputeSet) => void): void => {
    const cs = graph.addComputeSet(debug.child(name));
    addVertices(cs);
    prog.add(new Execute(cs, debug));
  };

  if (plan.rounds > 1) prog.add(new WriteUndef(tensor, debug));
  for (let begin = 0; begin < blocks.length; begin += plan.blocksPerRound) {
    const round = { begin, end: Math.min(blocks.length, begin + plan.blocksPerRound) };
    const partials = plan.ways * plan.steps > 1 ? addPartials(lowering, round, debug) : undefined;
    for (let step = 0; step < plan.steps; step++)
      execute("convolve", (cs) => addSums(lowering, cs, round, step, partials));
    if (partials) execute("reduce", (cs) => addReduction(lowering, cs, round, partials));
  }
  return tensor;
}
