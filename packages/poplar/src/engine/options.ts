import { PoplarError, show } from "../base/errors.js";
import { nodeProcess } from "../base/node.js";
import { type Option, option, type ParsedOptions, parseOptions } from "../base/options.js";
import type { WarningCallback } from "../base/warnings.js";
import type { ExecutableParts } from "../compiled/compiled-graph.js";
import type { ProgressCallback } from "../compiler/compile.js";
import { FINDING_CODES, type FindingCode } from "../debug/finding.js";
import { MAX_THREADS } from "../runtime/threads/protocol.js";
import type { HalfOverflow } from "../target/half.js";

/** Poplar's flags are strings, so `"true"` will do for `true`. */
export type Flag = boolean | "true" | "false";

/** An engine's options. The variable `POPLAR_ENGINE_OPTIONS` holds the same keys as JSON, and wins. */
export interface EngineOptions {
  /** How many of the host's threads to use. By default, as many as help. The results don't depend on it. */
  readonly threads?: number;
  /**
   * How the libraries' kernels run. `"auto"` starts in WebAssembly, and swaps in native code that the system's C compiler
   * builds in the background. `"wasm"` never does, and `"native"` compiles at once. The results don't depend on it.
   */
  readonly backend?: "auto" | "wasm" | "native";
  /** Runs under the sanitizer. */
  readonly check?: Flag;
  /** Runs under the sanitizer, and also reports the first NaN, infinity or half overflow. */
  readonly floatingPointChecks?: Flag;
  /** What a result that is too large for a half becomes. `"infinity"` by default; the hardware has the other two. */
  readonly halfOverflow?: HalfOverflow;
  /** Stops a run after this many steps and turns of loops, and names the loop. */
  readonly maxSteps?: number;
  /** Stops a C++ vertex that runs for longer than this many tile cycles, and names its line. */
  readonly maxVertexCycles?: number;
  /** A checked run goes on after findings of these kinds, which become warnings and stay in the profile. */
  readonly tolerateFindings?: readonly FindingCode[];
  readonly onProgress?: ProgressCallback;
  /** Told each warning once. By default, warnings go to stderr. */
  readonly onWarning?: (message: string) => void;
  /** Runs a graph that doesn't fit its tiles. */
  readonly "debug.allowOutOfMemory"?: Flag;
  /** The same as `halfOverflow: "nan"`. */
  readonly "debug.nanOverflowMode"?: Flag;
  /** The same as `floatingPointChecks`. */
  readonly "debug.floatPointOpException"?: Flag;
  /** Rounds to half at random, with odds that follow the distance to each neighbour. */
  readonly "prng.enableStochasticRounding"?: Flag;
  /** Seeds every tile's random number generator. */
  readonly "prng.seed"?: number | string;
  /** The replica whose runs the profile counts; by default, this process's first. */
  readonly "profiler.replicaToProfile"?: number | string;
  /** Writes profile.json, and report.html where @emu/report is installed. */
  readonly "autoReport.all"?: Flag;
  /** Where `autoReport.all` writes; by default, the current folder. */
  readonly "autoReport.directory"?: string;
  /** Poplar's other keys are accepted if they can't change a result. */
  readonly [
    key: `${"autoReport" | "debug" | "exchange" | "opt" | "profiler" | "streamCallbacks" | "target"}.${string}`
  ]: unknown;
}

const findingCodes: Option<readonly FindingCode[]> = {
  expected: `an array of ${FINDING_CODES.map(show).join(", ")}`,
  fallback: [],
  parse(value) {
    // Poplar's OptionFlags hold only strings.
    const codes = typeof value === "string" ? (value.match(/[^\s,]+/g) ?? []) : value;
    return Array.isArray(codes) && codes.every((code) => FINDING_CODES.includes(code))
      ? [...codes]
      : undefined;
  },
};

/** Any value is accepted, as it was while the option did nothing. One that is not a size sets no limit. */
const stackBytes: Option<number | undefined> = {
  expected: "a number of bytes",
  fallback: undefined,
  parse: (value) => option.integer(0, 0).parse(value) || Number.MAX_SAFE_INTEGER,
};

/** Any value is accepted here too. One that is none of the engine's replicas means the first. */
const replicaIndex: Option<number | undefined> = {
  expected: "a replica's index",
  fallback: undefined,
  parse: (value) => option.integer(0, 0).parse(value) ?? 0,
};

const SCHEMA = {
  threads: option.integer(undefined, 1, MAX_THREADS),
  backend: option.oneOf("auto", "wasm", "native"),
  check: option.flag(false),
  floatingPointChecks: option.flag(false),
  halfOverflow: option.oneOf("infinity", "saturate", "nan"),
  maxSteps: option.integer(undefined, 1),
  maxVertexCycles: option.integer(undefined, 1),
  tolerateFindings: findingCodes,
  onProgress: option.callback<ProgressCallback>(),
  onWarning: option.callback<WarningCallback>(),
  "target.workerStackSizeInBytes": stackBytes,
  "debug.allowOutOfMemory": option.flag(false),
  "debug.nanOverflowMode": option.flag(false),
  "debug.floatPointOpException": option.flag(false),
  "exchange.enablePrefetch": option.lenientFlag(true),
  "prng.enableStochasticRounding": option.flag(false),
  "prng.seed": option.integer(0, 0),
  "profiler.replicaToProfile": replicaIndex,
  "autoReport.all": option.flag(false),
  "autoReport.directory": option.text("."),
};

/** Poplar's keys that tune its compiler, its runtime or its instrumentation, by prefix. */
const IGNORED = Object.entries({
  autoReport:
    "executionProfileProgramRunCount outputArchive outputDebugInfo outputExecutionProfile outputGraphProfile outputLoweredVars outputSerializedGraph streamAtEachRun",
  debug:
    "branchRecordTile computeInstrumentationLevel cpuMultiThreadExecution dumpDirectory dumpGlobalExchangePackets dumpStats exceptOnSOCError executionProfile " +
    "instrument instrumentCompute instrumentControlFlow instrumentExternalExchange logStrideTruncations loweredVarDumpFile loweredVarDumpTiles " +
    "outputAllSymbols profilingTile retainDebugInformation runtimeVerify supervisorStackSizeInBytes trace traceFile verify workerStackSizeInBytes",
  exchange: "multicastPolicy streamBufferOverlap",
  opt: "enableInlining enableMultiAccessCopies enableSkipSyncs enableSwSyncs internalExchangeOptimisationTarget limitVertexStateToLower256K maxCompilationThreads maxComputeSetsPerLoweredCopy maxLinkerThreads useAutoloader",
  profiler:
    "blocks.filter blocks.implicit.streamCopy format includeFlopEstimates perExecutionStreamCopyCycles programs.filter useUnstableFormat",
  streamCallbacks: "maxLookahead multiThreadMode numaAware numWorkerThreads",
  target:
    "deterministicWorkers extendedMemory gatewayMode gatewayWriteCombining hostSyncTimeout maxStreamCallbackThreadsPerNumaNode saveArchive saveOutputComputeGraph " +
    "saveOutputVertexGraph supervisorStackSizeInBytes syncMethod syncPollPeriodUs syncReplicasIndependently textSectionSizeInBytes",
}).flatMap(([prefix, keys]) => keys.split(" ").map((key) => `${prefix}.${key}`));

export const ENGINE_OPTION_KEYS: readonly string[] = [...Object.keys(SCHEMA), ...IGNORED];

export type Settings = ParsedOptions<typeof SCHEMA>;

function fromEnvironment(): object | undefined {
  const text = nodeProcess?.env.POPLAR_ENGINE_OPTIONS?.trim();
  if (!text) return undefined;
  let options: object;
  try {
    options = JSON.parse(text);
  } catch (cause) {
    throw new PoplarError(
      "invalid-option",
      `POPLAR_ENGINE_OPTIONS must be JSON, such as {"autoReport.all":"true"}: ${(cause as Error).message}`,
      { cause },
    );
  }
  parseOptions("POPLAR_ENGINE_OPTIONS", options, SCHEMA, IGNORED);
  return options;
}

/** Later sets of options win over earlier ones, and the environment's over all. */
export function readEngineOptions(...given: (EngineOptions | undefined)[]): Settings {
  for (const options of given) parseOptions("Engine", options, SCHEMA, IGNORED);
  const settings = parseOptions("Engine", Object.assign({}, ...given, fromEnvironment()), SCHEMA, IGNORED);
  const floatingPointChecks = settings.floatingPointChecks || settings["debug.floatPointOpException"];
  const halfOverflow = settings["debug.nanOverflowMode"] ? "nan" : settings.halfOverflow;
  return { ...settings, floatingPointChecks, halfOverflow, check: settings.check || floatingPointChecks };
}

/** The options among `given` that an executable keeps: those that are data, and that this engine acts on. */
export function optionsToKeep(given: EngineOptions | undefined): ExecutableParts["options"] {
  const settings = Object.entries(parseOptions("Engine", given, SCHEMA, IGNORED));
  const keys = new Set(
    Object.entries(given ?? {}).flatMap(([key, value]) => (value === undefined ? [] : [key])),
  );
  return Object.fromEntries(
    settings.flatMap(([key, value]) =>
      keys.has(key) && value !== undefined && typeof value !== "function" ? [[key, value]] : [],
    ),
  );
}
