import {
  type DebugInfo,
  Execute,
  Field,
  FLOAT,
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
import { ceilDiv, getOrCreate, range } from "@emu/poplar/internal";
import { cachedKernel, forLanes } from "@emu/poplar/internal/kernel";
import { type Region, UNMAPPED, viewRegions } from "@emu/poplar/internal/layout";
import { addVertexAt, regionOf, tileBoxesOf } from "@emu/poputil/internal";
import type { Distribution } from "./distributions.js";
import { keyOf, SEED_FIELDS, type Seed, seededStream } from "./stream.js";

const FIXED_CYCLES = 200;
const VECTOR_BYTES = 8;

/** One call's recipe. */
export interface Draw {
  readonly distribution: Distribution;
  readonly parameters: readonly number[];
  /** By default, float. */
  readonly parameterType?: Type;
  readonly seed: Seed;
  readonly seedModifier: number;
  readonly input?: Tensor;
}

function randomVertex(
  type: Type,
  { distribution, parameters, parameterType = FLOAT, seed, input }: Draw,
): VertexType {
  const name = `poprand::${distribution.name}<${type}${seed ? ",seeded" : ""}>`;
  const inputField = { in: Input(Vector(type)) };
  const count = parameters.length;
  const [seeded, transforms] = [!!seed, !!input];
  return cachedKernel(name, () => ({
    name,
    fields: {
      out: Output(Vector(type)),
      parameters: Field(Vector(parameterType)),
      ...((seeded ? SEED_FIELDS : {}) as typeof SEED_FIELDS),
      ...((transforms ? inputField : {}) as typeof inputField),
    },
    emit(v, tile) {
      const next = seeded ? seededStream(keyOf(v, tile)) : tile.random;
      const sample = distribution.prepare(
        range(count).map((i) => v.parameters.loadSplat(i)),
        type.isFloatingPoint(),
      );
      forLanes(v.out.length, 4, (at, lanes) => {
        const bits = next();
        v.out.plus(at).storeLanes(sample(bits, transforms ? v.in.plus(at).loadLanes(lanes) : bits), lanes);
      });
    },
    cycles: ({ out }) => FIXED_CYCLES + ceilDiv(out.length * type.size, VECTOR_BYTES) * distribution.cycles,
  }));
}

/** The regions of `reference` on each tile, in the order of memory. */
export function sharesOf(api: string, graph: Graph, reference: Tensor): Map<number, Region[]> {
  const shares = new Map<number, Region[]>();
  for (const { tile, box } of tileBoxesOf(graph, reference))
    getOrCreate(shares, tile, () => []).push(regionOf(box));
  if (!shares.has(UNMAPPED)) return shares;
  throw new PoplarError(
    "unmapped",
    `${api}: part of reference, ${reference}, is on no tile of this graph. Call setTileMapping first.`,
  );
}

/** Fills `output`, each tile making the values of its share. */
export function generate(
  graph: Graph,
  output: Tensor,
  shares: ReadonlyMap<number, readonly Region[]>,
  draw: Draw,
  prog: Sequence,
  debug: DebugInfo,
): Tensor {
  const { parameters, seed, seedModifier, input } = draw;
  const computeSet = graph.addComputeSet(debug);
  const vertexType = randomVertex(output.type, draw);
  for (const [tile, regions] of shares) {
    const fields = {
      out: viewRegions(output, regions),
      parameters,
      ...(seed && { seed, seedModifier }),
      ...(input && { in: viewRegions(input, regions) }),
    };
    addVertexAt(graph, computeSet, vertexType, fields, tile);
  }
  prog.add(new Execute(computeSet));
  return output;
}
