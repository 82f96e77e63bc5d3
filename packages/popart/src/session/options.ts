/** What users, the `emu` command and the tests may tell a session. */

import type { Codelets, Device, EngineOptions, Target } from "@emu/poplar";
import type { PlanOptions } from "@emu/poplin";
import type { RecurrentOptions } from "@emu/popnn";
import type { ModelGraph } from "../ir/model.js";
import type { ModelSource } from "../onnx/source.js";
import type { TensorInfo } from "../tensors/tensor-info.js";
import type { Optimizer } from "../training/optimizers/optimizer.js";
import type { RecomputationType } from "../transforms/autodiff/recompute.js";
import type { DataFlow } from "./io/data-flow.js";
import type { SyntheticDataMode } from "./io/synthetic.js";
import type { sessionAdvice } from "./remedies.js";

/** How nodes are given to IPUs: all share them all, as `virtualGraph` said, or in stages of equal weights. */
export type VirtualGraphMode = "Off" | "Manual" | "Auto";

/** PopART's `SessionOptions`. An `InferenceSession` passes over those that concern only training. */
export interface SessionOptions {
  /** By default `Manual` if the model has virtual graphs, and otherwise `Auto`. `ExecutionPhases` means the same. */
  readonly virtualGraphMode?: VirtualGraphMode | "ExecutionPhases";
  readonly syntheticDataMode?: SyntheticDataMode;
  /** With `popartRules`, an `InferenceSession`'s weights can be changed only if this is false. */
  readonly constantWeights?: boolean;
  /** Has the IPUs work on several micro-batches at once, each in another stage. What prevents that is a warning. */
  readonly enablePipelining?: boolean;
  readonly engineOptions?: EngineOptions;
  /** Short for the engine option `floatingPointChecks`. */
  readonly enableFloatingPointChecks?: boolean;
  /** Short for the engine option `prng.enableStochasticRounding`. */
  readonly enableStochasticRounding?: boolean;
  /** Keeps each compiled program on disk, so that a later session of the same model need not compile. */
  readonly enableEngineCaching?: boolean;
  /**
   * The folder for those programs, from which nothing is ever deleted. By default `engines` in `EMU_CACHE_DIR`, or else
   * `emu/engines` in the user's cache, which is kept within `EMU_CACHE_MB`. With `popartRules`, `session_cache`.
   */
  readonly cachePath?: string;
  /** The type in which products of halves are summed: `"float"`, the default, or `"half"`, which is faster and smaller. */
  readonly partialsTypeMatMuls?: string;
  /** poplin's options for every matrix product. `partialsTypeMatMuls` and a node's own options win. */
  readonly matmulOptions?: PlanOptions;
  /** The same for convolutions. */
  readonly convolutionOptions?: PlanOptions;
  /** The same for recurrent layers. */
  readonly lstmOptions?: RecurrentOptions;
  /** Whether equal parts of the model share their code. By default, yes. */
  readonly enableOutlining?: boolean;
  /** The least value of a part that is outlined, where a product is worth 10 and another step 0.1. By default, 1. */
  readonly outlineThreshold?: number;
  /** Whether ai.graphcore's GroupNormalization puts channel `c` in group `c % num_groups`. */
  readonly groupNormStridedChannelGrouping?: boolean;
  /** Vertex types that custom operators add by name, as `graph.addCodelets` takes them. */
  readonly customCodelets?: readonly Codelets[];
  /** Runs `replicatedGraphCount` copies of the model, each on its own share of the IPUs and of the feeds. */
  readonly enableReplicatedGraphs?: boolean;
  /** The replicas of this process. */
  readonly replicatedGraphCount?: number;
  /** Makes this process's replicas some of `globalReplicationFactor`, from `globalReplicaOffset` on. See `emu poprun`. */
  readonly enableDistributedReplicatedGraphs?: boolean;
  readonly globalReplicationFactor?: number;
  readonly globalReplicaOffset?: number;
  /** Updates the weights once for every `accumulationFactor` micro-batches. Only for training. */
  readonly enableGradientAccumulation?: boolean;
  readonly accumulationFactor?: number;
  /** How the micro-batches' and the replicas' gradients are combined; by default, `"Sum"`. */
  readonly accumulationAndReplicationReductionType?: "Sum" | "Mean";
  /** Whether a mean is taken last, which is the default, or all along, so that halves cannot overflow. */
  readonly meanAccumulationAndReplicationReductionStrategy?: "Post" | "Running";
  /** What the backward pass computes again, so that it need not be kept; by default, `"None"`. */
  readonly autoRecomputation?: RecomputationType;
}

/** What a session is made from. */
export interface InferenceSessionOptions {
  /** ONNX bytes, or a path. External weights need a path. */
  readonly fnModel: ModelSource;
  /** By default, one ipu2 for each replica. */
  readonly target?: Target | Device;
  /** PopART's name for `target`. */
  readonly deviceInfo?: Device;
  readonly engineOptions?: EngineOptions;
  readonly dataFlow?: DataFlow;
  /** Sizes for symbolic dimensions, so that `prepareDevice` can compile before there are feeds. */
  readonly dims?: Readonly<Record<string, number>>;
  /** Types and shapes for inputs, in place of those that the model declares. */
  readonly inputShapeInfo?: Readonly<Record<string, TensorInfo>>;
  readonly userOptions?: SessionOptions;
  /** Gives PopART's meaning to operators, feeds, anchors, weights and options, where that differs from ours. */
  readonly popartRules?: boolean;
  /** Gets each warning once, the engine's too. By default they go to stderr. */
  readonly onWarning?: (message: string) => void;
  /** Hears how far compiling is: `done` rises to `total`. */
  readonly onProgress?: (done: number, total: number) => void;
}

/** What a training session is made from. */
export interface TrainingSessionOptions extends InferenceSessionOptions {
  /** The id of the tensor to minimise, which has one element. */
  readonly loss: string;
  readonly optimizer: Optimizer;
}

/** The key of a session's option that only the project's own tests set. */
export const SWITCHES = Symbol("switches");

/** The key of a session's option that only the `emu` command sets. */
export const HOOKS = Symbol("hooks");

export interface SessionHooks {
  /** Changes the model, once it is read. */
  readonly rewrite?: (graph: ModelGraph) => ModelGraph;
  /** Is told the file of each external weight, as that is read. */
  readonly onExternalFile?: (path: string) => void;
  /** Words the advice of an out-of-memory error. */
  readonly advise?: typeof sessionAdvice;
  /**
   * Turns the cache on where the options say nothing of it. Nobody asked for that cache, so it never warns and never
   * keeps a run waiting: this is given each write that is under way, which never rejects.
   */
  readonly cacheByDefault?: (writing: Promise<void>) => void;
}
