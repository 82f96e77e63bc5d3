/** The arguments of the Builder's `multiconv`: a list for each convolution, where a model holds them end to end. */
import { type DebugContextLike, PoplarError } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import { invalidAttribute } from "../opx/attributes.js";

type Lists = readonly (readonly number[])[];

interface MultiConvAttributes {
  readonly dilations?: Lists;
  readonly inDilations?: Lists;
  readonly pads?: Lists;
  readonly outPads?: Lists;
  readonly strides?: Lists;
  readonly availableMemoryProportions?: readonly number[];
  readonly partialsTypes?: readonly string[];
  readonly planType?: "parallel" | "serial";
  readonly perConvReservedTiles?: number;
  readonly cycleBackOff?: number;
  readonly enableConvDithering?: readonly (number | boolean)[];
}

/** `inputs` has the data, the weights and any bias of each convolution. */
export type MultiConvMethod = (
  inputs: readonly (readonly string[])[],
  attributes?: MultiConvAttributes,
  debugContext?: DebugContextLike,
) => string[];

/** The entries that each list has for a spatial dimension. */
const LISTS = { dilations: 1, inDilations: 1, pads: 2, outPads: 2, strides: 1 };

const OPTIONS = {
  availableMemoryProportions: "__available_memory",
  partialsTypes: "__partials_type",
  enableConvDithering: "__enable_conv_dithering",
};

/** The inputs and the attributes, as any other method takes them. */
export function flattenMultiConv(
  convs: unknown,
  given: unknown,
  rankOf: (id: string) => number,
): [inputs: string[], attributes: unknown] {
  const isConv = (conv: unknown): boolean => Array.isArray(conv) && [2, 3].includes(conv.length);
  if (!Array.isArray(convs) || convs.length === 0 || !convs.every(isConv))
    throw new PoplarError(
      "argument-count",
      `multiconv: Give [data, weights] or [data, weights, bias] for each convolution, not ${show(convs)}.`,
    );
  const inputs = convs.flatMap(([x, weights, bias = ""]) => [x, weights, bias]);
  if (typeof given !== "object" || given === null) return [inputs, given];
  const entries = Object.entries(given).map(([name, value]) => {
    const isListed = Object.hasOwn(LISTS, name) || Object.hasOwn(OPTIONS, name);
    if (!isListed || value === undefined || value === null) return [name, value];
    if (!Array.isArray(value) || ![0, convs.length].includes(value.length))
      throw invalidAttribute(
        name,
        `of multiconv must have an entry for each convolution, but is ${show(value)}.`,
      );
    const reserved = OPTIONS[name as keyof typeof OPTIONS];
    if (!reserved)
      for (const [i, list] of value.entries()) {
        const length = LISTS[name as keyof typeof LISTS] * (rankOf(convs[i][0]) - 2);
        if (list?.length !== length)
          throw invalidAttribute(
            name,
            `of multiconv must have ${length} numbers for convolution ${i}, not ${show(list)}.`,
          );
      }
    return [reserved ?? name, value.length > 0 ? value.flat() : undefined];
  });
  return [inputs, { ...Object.fromEntries(entries), numConvs: convs.length }];
}
