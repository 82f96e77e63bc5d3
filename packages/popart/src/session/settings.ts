/** Checks a session's options, and works out what follows from them. */
import { type Codelets, Device, type EngineOptions, PoplarError, Target, TargetType } from "@emu/poplar";
import {
  checkInteger,
  guarded,
  MAX_ELEMENTS,
  nodeProcess,
  type Option,
  option,
  type ParsedOptions,
  parseOptions,
  readEngineOptions,
  show,
  vertexTypesOf,
  warnOnce,
} from "@emu/poplar/internal";
import type { PlanOptions } from "@emu/poplin";
import { readSettings } from "@emu/poplin/internal";
import { productOptionsOf } from "@emu/popnn/internal";
import { PARTIALS_TYPE, type SessionPlanOptions } from "../opx/plan-options.js";
import { TensorInfo } from "../tensors/tensor-info.js";
import { Optimizer } from "../training/optimizers/optimizer.js";
import type { StepSettings } from "../training/step.js";
import { RECOMPUTATION_TYPES } from "../transforms/autodiff/recompute.js";
import type { TransformSwitches } from "../transforms/order.js";
import { CacheFolder } from "./cache/cache-folder.js";
import { type Batching, DataFlow } from "./io/data-flow.js";
import { SYNTHETIC_DATA_MODES, type SyntheticDataMode } from "./io/synthetic.js";
import {
  HOOKS,
  type InferenceSessionOptions,
  type SessionHooks,
  type SessionOptions,
  SWITCHES,
  type VirtualGraphMode,
} from "./options.js";
import { checkPopartOptions, isRecord, POPART_CACHE_PATH, POPART_OPTIONS } from "./popart-options.js";
import { REPLICATION_SCHEMA, type Replication, replicationOf } from "./replication.js";

/** A session's options, checked. */
export interface Settings {
  readonly fnModel: unknown;
  readonly popartRules: boolean;
  /** One replica's. */
  readonly target: Target;
  readonly replication: Replication;
  readonly engineOptions: EngineOptions;
  readonly dataFlow: DataFlow;
  readonly batching: Batching;
  readonly training: StepSettings | undefined;
  readonly dims: ReadonlyMap<string, number>;
  readonly inputShapeInfo: ReadonlyMap<string, TensorInfo>;
  readonly virtualGraphMode: VirtualGraphMode | undefined;
  readonly pipelining: boolean;
  readonly synthetic: SyntheticDataMode;
  /** Whether the weights must stay as the model has them. */
  readonly constantWeights: boolean;
  readonly cache: CacheFolder | undefined;
  readonly planOptions: SessionPlanOptions;
  /** Infinite if nothing is outlined. */
  readonly outlineThreshold: number;
  readonly stridedGroups: boolean;
  readonly codelets: readonly Codelets[];
  readonly switches: TransformSwitches;
  readonly hooks: SessionHooks;
  readonly warn: (message: string) => void;
  readonly onProgress: InferenceSessionOptions["onProgress"];
}

function anyOf<T>(expected: string, accepts: (value: unknown) => boolean): Option<T | undefined> {
  return { expected, fallback: undefined, parse: (value) => (accepts(value) ? (value as T) : undefined) };
}

const TARGET = anyOf<Target | Device>(
  "a Target or a Device",
  (value) => value instanceof Target || value instanceof Device,
);
const ENGINE_OPTIONS = anyOf<EngineOptions>("an object", isRecord);
const PLAN_OPTIONS = anyOf<PlanOptions>("an object", isRecord);

const SCHEMA = {
  fnModel: anyOf<unknown>("ONNX bytes or a path", (value) => value !== null),
  target: TARGET,
  deviceInfo: TARGET,
  engineOptions: ENGINE_OPTIONS,
  dataFlow: anyOf<DataFlow>("a DataFlow", (value) => value instanceof DataFlow),
  dims: anyOf<Record<string, number>>("an object of sizes", isRecord),
  inputShapeInfo: anyOf<Record<string, TensorInfo>>(
    "an object of TensorInfos",
    (value) => isRecord(value) && Object.values(value).every((info) => info instanceof TensorInfo),
  ),
  userOptions: anyOf<SessionOptions>("an object", isRecord),
  popartRules: option.flag(false),
  onWarning: option.callback<(message: string) => void>(),
  onProgress: option.callback<(done: number, total: number) => void>(),
};

const TRAINING_SCHEMA = {
  ...SCHEMA,
  loss: anyOf<string>("a tensor's id", (value) => typeof value === "string"),
  optimizer: anyOf<Optimizer>("an optimiser, such as SGD or Adam", (value) => value instanceof Optimizer),
};

const USER_SCHEMA = {
  virtualGraphMode: {
    ...option.oneOf("Off", "Manual", "Auto", "ExecutionPhases"),
    fallback: undefined,
  } as Option<SessionOptions["virtualGraphMode"]>,
  engineOptions: ENGINE_OPTIONS,
  enableFloatingPointChecks: option.flag(false),
  enableStochasticRounding: option.flag(false),
  enableEngineCaching: anyOf<unknown>("true or false", () => true),
  cachePath: anyOf<unknown>("a path", () => true),
  // PopART's default is the empty string.
  partialsTypeMatMuls: {
    ...PARTIALS_TYPE,
    fallback: "",
    parse: (value: unknown) => (value === "" ? value : PARTIALS_TYPE.parse(value)),
  },
  matmulOptions: PLAN_OPTIONS,
  convolutionOptions: PLAN_OPTIONS,
  lstmOptions: PLAN_OPTIONS,
  enablePipelining: option.lenientFlag(false),
  enableOutlining: option.lenientFlag(true),
  outlineThreshold: option.number(1, -Infinity, Infinity),
  groupNormStridedChannelGrouping: option.flag(false),
  customCodelets: anyOf<Codelets[]>("an array of vertex types", Array.isArray),
  ...REPLICATION_SCHEMA,
  syntheticDataMode: option.oneOf(...SYNTHETIC_DATA_MODES),
  constantWeights: option.lenientFlag(true),
  enableGradientAccumulation: option.flag(false),
  accumulationFactor: option.integer(1, 1, 2 ** 31 - 1),
  accumulationAndReplicationReductionType: option.oneOf("Sum", "Mean"),
  meanAccumulationAndReplicationReductionStrategy: option.oneOf("Post", "Running"),
};

const TRAINING_USER_SCHEMA = { ...USER_SCHEMA, autoRecomputation: option.oneOf(...RECOMPUTATION_TYPES) };

/** A session passes over those of PopART's options that its schema lacks. Norms and softmax are always the stable kind. */
const IGNORED_USER_OPTIONS = Object.keys(POPART_OPTIONS);

export const SESSION_OPTION_KEYS: readonly string[] = IGNORED_USER_OPTIONS;

/** A cache only saves time, so whatever prevents caching is a warning. */
function cacheOf(
  { enableEngineCaching: enabled, cachePath: path }: ParsedOptions<typeof USER_SCHEMA>,
  { cacheByDefault }: SessionHooks,
  warn: Settings["warn"],
): Settings["cache"] {
  const isEnabled = option.flag(false).parse(enabled ?? cacheByDefault !== undefined);
  const folder = typeof path === "string" && path !== "" ? path : undefined;
  if (isEnabled === undefined)
    warn(`enableEngineCaching must be true or false, but is ${show(enabled)}. Nothing is cached.`);
  else if (!isEnabled) return undefined;
  else if (path && !folder) warn(`cachePath must be a path, but is ${show(path)}. Nothing is cached.`);
  else if (!nodeProcess)
    warn("enableEngineCaching needs Node.js, and this is another host. Nothing is cached.");
  else return CacheFolder.of(folder, warn, enabled || folder ? undefined : cacheByDefault);
  return undefined;
}

function parsePlanOptions(what: string, user: ParsedOptions<typeof USER_SCHEMA>): SessionPlanOptions {
  const checked = (name: string, options: PlanOptions | undefined): PlanOptions | undefined => {
    readSettings(`${what}'s ${name}`, options, undefined);
    return { ...options };
  };
  const partials = user.partialsTypeMatMuls as "float" | "half" | "";
  return {
    matmul: { ...checked("matmulOptions", user.matmulOptions), ...(partials && { partialsType: partials }) },
    convolution: checked("convolutionOptions", user.convolutionOptions),
    lstm: checked("lstmOptions", productOptionsOf(user.lstmOptions)),
  };
}

/** Of an IPU's memory: how much of the gradients one all-reduce takes. */
const MERGED_SHARE = 1 / 32;

function parseTraining(
  { loss, optimizer, popartRules }: ParsedOptions<typeof TRAINING_SCHEMA>,
  user: ParsedOptions<typeof TRAINING_USER_SCHEMA>,
  engineOptions: EngineOptions,
  { total, target }: Replication,
): StepSettings {
  if (loss === undefined || !optimizer)
    throw new PoplarError(
      "invalid-option",
      `TrainingSession needs the option ${optimizer ? "loss: the id of a tensor of one element" : "optimizer, such as new SGD()"}.`,
    );
  if (user.accumulationFactor > 1 && !user.enableGradientAccumulation)
    throw new PoplarError(
      "invalid-option",
      `accumulationFactor is ${user.accumulationFactor}, but enableGradientAccumulation is off. Turn that on too.`,
    );
  const isRunning = user.meanAccumulationAndReplicationReductionStrategy === "Running";
  const reduction =
    user.accumulationAndReplicationReductionType === "Sum" ? "Sum" : isRunning ? "Running" : "Mean";
  return {
    loss,
    optimizer: optimizer.settings,
    accumulation: { factor: user.accumulationFactor, reduction },
    replicas: {
      count: total,
      mergedBytes: MERGED_SHARE * target.getTilesPerIPU() * target.getBytesPerTile(),
    },
    keepsIntegers: popartRules,
    recomputation: user.autoRecomputation,
    roundsStochastically: readEngineOptions(engineOptions)["prng.enableStochasticRounding"],
  };
}

export function parseSettings(what: "InferenceSession" | "TrainingSession", given: unknown): Settings {
  const trains = what === "TrainingSession";
  const schema = (trains ? TRAINING_SCHEMA : SCHEMA) as typeof TRAINING_SCHEMA;
  const options = parseOptions(what, given, schema, ["name", "patterns"]);
  if (options.fnModel === undefined)
    throw new PoplarError("invalid-option", `${what} needs the option fnModel: ONNX bytes, or a path.`);
  if (options.target && options.deviceInfo)
    throw new PoplarError("invalid-option", `${what} takes a target or a deviceInfo, not both.`);
  const userSchema = (trains ? TRAINING_USER_SCHEMA : USER_SCHEMA) as typeof TRAINING_USER_SCHEMA;
  const user = parseOptions(`${what}'s userOptions`, options.userOptions, userSchema, IGNORED_USER_OPTIONS);
  checkPopartOptions(`${what}'s userOptions`, options.userOptions);
  if (user.enableGradientAccumulation && !trains)
    throw new PoplarError(
      "invalid-option",
      `${what} has no gradients to accumulate. Turn enableGradientAccumulation off.`,
    );
  const device = options.target ?? options.deviceInfo;
  const replication = replicationOf(user, device instanceof Device ? device.getTarget() : device);
  const dims = new Map(Object.entries(options.dims ?? {}));
  for (const [name, size] of dims)
    checkInteger(`The dim ${show(name)}`, size, 0, MAX_ELEMENTS, "invalid-option");

  const engineOptions: EngineOptions = {
    // PopART's scripts take an IPUModel of four tiles, which runs a graph of any size.
    ...(options.popartRules &&
      replication.target.getTargetType() === TargetType.IPU_MODEL && { "debug.allowOutOfMemory": true }),
    floatingPointChecks: user.enableFloatingPointChecks,
    "prng.enableStochasticRounding": user.enableStochasticRounding,
    ...user.engineOptions,
    ...options.engineOptions,
  };
  const warn = warnOnce(options.onWarning ?? engineOptions.onWarning);
  const onProgress = options.onProgress ?? engineOptions.onProgress;
  const hooks = (given as { [HOOKS]?: SessionHooks })[HOOKS] ?? {};
  const dataFlow = options.dataFlow ?? new DataFlow();
  const training = trains ? parseTraining(options, user, engineOptions, replication) : undefined;
  const mode = user.virtualGraphMode ?? (options.popartRules ? "Off" : undefined);
  const cachePath = user.cachePath ?? (options.popartRules ? POPART_CACHE_PATH : undefined);
  return {
    fnModel: options.fnModel,
    popartRules: options.popartRules,
    target: replication.target,
    replication,
    engineOptions: { ...engineOptions, onWarning: engineOptions.onWarning ?? warn },
    dataFlow,
    batching: {
      batchesPerStep: dataFlow.batchesPerStep,
      accumulationFactor: training?.accumulation.factor ?? 1,
      replicas: replication.local,
    },
    training,
    dims,
    inputShapeInfo: new Map(Object.entries(options.inputShapeInfo ?? {})),
    virtualGraphMode: mode === "ExecutionPhases" ? undefined : mode,
    synthetic: user.syntheticDataMode,
    constantWeights: options.popartRules && !trains && user.constantWeights,
    pipelining: user.enablePipelining,
    cache: cacheOf({ ...user, cachePath }, hooks, warn),
    planOptions: parsePlanOptions(what, user),
    outlineThreshold: user.enableOutlining ? user.outlineThreshold : Infinity,
    stridedGroups: user.groupNormStridedChannelGrouping,
    codelets: vertexTypesOf("customCodelets", user.customCodelets ?? []),
    switches: (given as { [SWITCHES]?: TransformSwitches })[SWITCHES] ?? {},
    hooks,
    warn,
    onProgress: onProgress && guarded("The callback onProgress", onProgress),
  };
}
