/** Where a vertex gets its random bits: from its tile's generator, or from a seed of its own. */
import { Field, type Graph, Input, PoplarError, type Tensor, UNSIGNED_INT, Vector } from "@emu/poplar";
import { checkInteger } from "@emu/poplar/internal";
import {
  i32x4,
  type KernelFields,
  type KernelTile,
  mutable,
  scrambleLanes,
  type V128,
  v128,
} from "@emu/poplar/internal/kernel";
import { checkElementType, checkTensors } from "@emu/poputil/internal";

/** Two unsigned ints, or nothing to use the tiles' own generators. */
export type Seed = Tensor | null | undefined;

export const SEED_FIELDS = { seed: Input(Vector(UNSIGNED_INT)), seedModifier: Field(UNSIGNED_INT) };

/** Keeps zeros from being a fixed point of the scrambler. */
const GOLDEN_RATIO = 0x9e3779b9;

export function checkSeed(api: string, graph: Graph, seed: Seed, seedModifier: number): void {
  checkInteger(`${api}'s seedModifier`, seedModifier, 0, 2 ** 32 - 1);
  if (seed === null || seed === undefined) return;
  checkTensors(api, graph, { seed });
  checkElementType(api, "seed", seed, [UNSIGNED_INT]);
  if (seed.numElements() !== 2)
    throw new PoplarError("shape-mismatch", `${api}: seed is ${seed}, but must have two elements.`);
}

/** A tile's 64-bit key, as two splatted words, each of which depends on the seed, the modifier and the tile. */
export function keyOf(v: KernelFields<typeof SEED_FIELDS>, tile: KernelTile): [V128, V128] {
  return [v.seedModifier.splat(), i32x4.splat(tile.id()), i32x4.const(0)].reduce<[V128, V128]>(
    ([a, b], salt) => [
      b,
      v128.xor(a, scrambleLanes(i32x4.add(scrambleLanes(i32x4.add(b, GOLDEN_RATIO)), salt))),
    ],
    [v.seed.loadSplat(0), v.seed.loadSplat(1)],
  );
}

/** Emits four values at each call, from a counter in a register, so that the tile's generator is left as it is. */
export function seededStream([low, high]: [V128, V128]): () => V128 {
  const counter = mutable(i32x4.const(0, 1, 2, 3));
  return () => {
    const bits = scrambleLanes(i32x4.add(scrambleLanes(v128.xor(counter, low)), high));
    counter.set(i32x4.add(counter, 4));
    return bits;
  };
}
