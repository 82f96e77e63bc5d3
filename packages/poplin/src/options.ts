import {
  CHAR,
  FLOAT,
  HALF,
  INT,
  LONGLONG,
  PoplarError,
  QUARTER,
  SHORT,
  SIGNED_CHAR,
  type Type,
  UNSIGNED_CHAR,
  UNSIGNED_INT,
  UNSIGNED_LONGLONG,
  UNSIGNED_SHORT,
} from "@emu/poplar";
import { checkDeviceType, checkInstance, option, parseOptions } from "@emu/poplar/internal";
import { PlanningCache, type PlanSettings } from "./plan/planning-cache.js";
import type { Types } from "./plan/problem.js";

/** PopLibs' options that steer its own planner or pick among its vertices. They change nothing here. */
const IGNORED = [
  "pass",
  "fullyConnectedPass",
  "inputRHSIsPreArranged",
  "use128BitConvUnitLoad",
  "enableMultiStageReduce",
  "enableFastReduce",
  "enableSingleInputReduce",
  "enableAmpHalfEnginesPlan",
  "enableConvDithering",
  "enableTileLevelExpandDims",
  "disableTransformations",
  "disableSRForAMPVertices",
  "remapOutputTensor",
  "gatherOutput",
  "gatherConvOutput",
  "insertTransformsCycleCountProgs",
  "experimental.convTransformsEstimates",
  "experimental.slicVmac16",
  "planConstraints",
  "planConstraintsOutputFilename",
  "partialsType.interTile",
  "partialsType.interIPU",
] as const;

/** The options of a matrix product or a convolution. */
export type PlanOptions = {
  /** The type in which tiles hold and exchange sums of halves or quarters. Float by default. */
  readonly partialsType?: Type | "float" | "half";
  /** The part of a tile's memory that temporary data may take, from 0 to 1. By default 0.6. */
  readonly availableMemoryProportion?: number | string;
} & { readonly [K in (typeof IGNORED)[number]]?: unknown };

export interface Settings extends PlanSettings {
  readonly partialsType: Type;
}

export function readSettings(
  api: string,
  options: PlanOptions | undefined,
  cache: PlanningCache | null | undefined,
): Settings {
  const schema = {
    partialsType: option.oneOf("float", "half"),
    availableMemoryProportion: option.number(0.6, 0, 1),
  };
  const { partialsType, availableMemoryProportion } = parseOptions(
    api,
    options ?? undefined,
    schema,
    IGNORED,
  );
  return {
    partialsType: partialsType === "half" ? HALF : FLOAT,
    availableMemoryProportion,
    cache:
      cache === undefined || cache === null
        ? undefined
        : checkInstance(`${api}'s cache`, cache, PlanningCache),
  };
}

/** The outputs that each input type can have. The first is the default. */
const OUTPUT_TYPES = new Map<Type, readonly Type[]>([
  [FLOAT, [FLOAT, HALF]],
  [HALF, [HALF, FLOAT]],
  [QUARTER, [HALF, FLOAT]],
  ...[CHAR, SIGNED_CHAR, SHORT, INT].map((type): [Type, Type[]] => [type, [INT]]),
  ...[UNSIGNED_CHAR, UNSIGNED_SHORT].map((type): [Type, Type[]] => [type, [INT, UNSIGNED_INT]]),
  ...[UNSIGNED_INT, LONGLONG, UNSIGNED_LONGLONG].map((type): [Type, Type[]] => [type, [type]]),
]);

/** As in PopLibs, half partials are ignored where the input or the output is float. */
export function chooseTypes(
  api: string,
  input: Type,
  given: Type | undefined,
  { partialsType }: Settings,
): Types {
  const outputs = OUTPUT_TYPES.get(checkDeviceType(`${api}'s input type`, input));
  if (!outputs)
    throw new PoplarError("unsupported-type", `${api} cannot multiply ${input}. Cast it to a number type.`);
  const output = checkDeviceType(`${api}'s output type`, given ?? outputs[0]);
  if (!outputs.includes(output)) {
    throw new PoplarError(
      "type-mismatch",
      `${api}: products of ${input} are summed into ${outputs.join(" or ")}, not ${output}. Cast the result.`,
    );
  }
  if (!input.isFloatingPoint()) return { input, partials: output, output };
  return { input, partials: input === FLOAT || output === FLOAT ? FLOAT : partialsType, output };
}
