/** The initial values that a cache's entry need not hold, since the model has them or what they are made of. */
import { type EntryContext, getOrCreate } from "@emu/poplar/internal";
import { scaleInto, scalingOf } from "../../tensors/scaled.js";

interface Recipe {
  readonly constant: number;
  /** The words of the doubles that scale the constant's channels. JSON has no −0. */
  readonly factors?: readonly number[];
}

const placeOf = ({ byteOffset, length }: Uint8Array): string => `${byteOffset} ${length}`;

export function modelValues(constants: readonly Uint8Array[]): EntryContext["known"] {
  const indices = new Map<ArrayBufferLike, Map<string, number>>();
  for (const [i, bytes] of constants.entries())
    getOrCreate(indices, bytes.buffer, () => new Map()).set(placeOf(bytes), i);
  return {
    recipeOf(bytes): Recipe | undefined {
      const scaling = scalingOf(bytes);
      const source = scaling?.source ?? bytes;
      const constant = indices.get(source.buffer)?.get(placeOf(source));
      if (constant === undefined) return undefined;
      return { constant, factors: scaling && Array.from(new Uint32Array(scaling.factors.buffer)) };
    },
    make(recipe, room) {
      const { constant, factors } = recipe as Recipe;
      if (!factors) return constants[constant];
      return scaleInto(new Float32Array(room.buffer, 0, room.length / Float32Array.BYTES_PER_ELEMENT), {
        source: constants[constant],
        factors: new Float64Array(Uint32Array.from(factors).buffer),
      });
    },
  };
}
