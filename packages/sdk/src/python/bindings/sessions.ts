/** The sessions, and what a step is given. */
import {
  type AnchorKind,
  AnchorReturnType,
  DataFlow,
  type HostTensor,
  InferenceSession,
  PyStepIO,
  PyWeightsIO,
  TrainingSession,
  type TrainingSessionOptions,
} from "@emu/popart";
import { StepCallbacks } from "@emu/popart/internal";
import * as popdist from "@emu/popdist";
import { PoplarError, type SummaryOptions } from "@emu/poplar";
import { checkInterrupt, product, show, showShape } from "@emu/poplar/internal";
import type { Bindings } from "../../bindings/binding.js";
import type { Callable } from "../../bridge/server.js";
import { allocate, describeInfo, dtypeOf, elementsOf, mapValues, type Room } from "./arrays.js";
import { methodNamed } from "./builder.js";
import { reportOf } from "./report.js";

type Options = TrainingSessionOptions & { readonly dataFlow: DataFlow };

class PythonSession {
  readonly session: InferenceSession | TrainingSession;
  readonly anchors: DataFlow["anchors"];
  readonly reportOptions: SummaryOptions | undefined;

  constructor(Class: typeof InferenceSession | typeof TrainingSession, options: Options) {
    if (options.userOptions?.enableDistributedReplicatedGraphs) popdist.init();
    this.session = new Class({ ...options, popartRules: true, onProgress: checkInterrupt });
    this.anchors = options.dataFlow.anchors;
    this.reportOptions = (options.userOptions as { reportOptions?: SummaryOptions }).reportOptions;
  }

  [Symbol.dispose](): void {
    this.session.dispose();
  }
}

export function sessionMethod(name: string): Callable | undefined {
  const method = methodNamed([InferenceSession, TrainingSession], name);
  return method && ((self, ...args) => method((self as PythonSession).session, args));
}

/** One message brings the step's inputs, and its reply takes the anchors back. */
function run(
  { session }: PythonSession,
  inputs: Record<string, HostTensor>,
  outputs: Record<string, Room>,
): Record<string, Uint8Array> {
  const anchors = mapValues(outputs, allocate);
  const results = session.run(new PyStepIO(inputs, anchors));
  // With synthetic data nothing comes back, and the script's arrays stay as they are.
  return Object.keys(results).length === 0 ? {} : mapValues(anchors, elementsOf);
}

/** Python fills an output callback's array only if it passes this check. */
function checkRoom(id: string, tensor: HostTensor, [type, dims]: Room): void {
  const own = dtypeOf(tensor);
  if (type === own && product(dims) === tensor.data.length) return;
  throw new PoplarError(
    type === own ? "shape-mismatch" : "type-mismatch",
    `The output callback's array for ${show(id)} is ${type}${showShape(dims)}, but one micro-batch is ${own}${showShape(tensor.dims)}.`,
  );
}

function runWithCallbacks(
  { session, anchors }: PythonSession,
  input: (id: string, prefetch: boolean) => HostTensor,
  inputComplete: (id: string) => void,
  output: (id: string, dtype: string, elements: Uint8Array) => Room,
  outputComplete: (id: string) => void,
): void {
  const callbacks = new StepCallbacks(
    input,
    inputComplete,
    (id, tensor) => anchors.has(id) && checkRoom(id, tensor, output(id, dtypeOf(tensor), elementsOf(tensor))),
    (id) => anchors.has(id) && outputComplete(id),
  );
  session.runWith(callbacks);
}

/** PopART counts a weight's elements too. */
function shapedLike({ session }: PythonSession, id: string, tensor: HostTensor): HostTensor {
  const { dims } = session.infoOf(id);
  return product(dims) === tensor.data.length ? { ...tensor, dims } : tensor;
}

export const SESSIONS: Bindings = {
  types: {
    AnchorReturnType: ([kind, period]: [AnchorKind, number | undefined]) => {
      if (period === undefined && String(kind).toUpperCase() === "EVERYN")
        throw new PoplarError(
          "invalid-argument",
          'An anchor of the kind "EveryN" needs a period. Give one after the kind.',
        );
      return new AnchorReturnType(kind, period);
    },
    DataFlow: (args: ConstructorParameters<typeof DataFlow>) => new DataFlow(...args),
    // Python reserves the word.
    RecomputationType: (name: string) => (name === "NoRecompute" ? "None" : name),
  },
  calls: {
    "AnchorReturnType.describe": ({ kind }: AnchorReturnType) => kind,
    "InferenceSession.create": (options: Options) => new PythonSession(InferenceSession, options),
    "TrainingSession.create": (options: Options) => new PythonSession(TrainingSession, options),
    "Session.run": run,
    "Session.runWithCallbacks": runWithCallbacks,
    "Session.initAnchorArrays": ({ session, anchors }: PythonSession) =>
      Object.entries(session.initAnchorArrays())
        .filter(([id]) => anchors.has(id))
        .map(([id, tensor]) => [id, dtypeOf(tensor), tensor.dims]),
    "Session.getInfo": ({ session }: PythonSession, id: string) => describeInfo(session.getInfo(id)),
    "Session.readWeights": (self: PythonSession, rooms: Record<string, Room>) => {
      const weights = mapValues(rooms, (room, id) => shapedLike(self, id, allocate(room)));
      self.session.readWeights(new PyWeightsIO(weights));
      return mapValues(weights, elementsOf);
    },
    "Session.writeWeights": (self: PythonSession, weights: Record<string, HostTensor>) =>
      self.session.writeWeights(mapValues(weights, (tensor, id) => shapedLike(self, id, tensor))),
    "Session.getSummaryReport": ({ session: { engine }, reportOptions }: PythonSession, resets: boolean) => {
      let text = "";
      engine.printProfileSummary({ write: (part: string) => (text += part) }, reportOptions);
      if (resets) engine.resetExecutionProfile();
      return text;
    },
    "Session.getReport": ({ session }: PythonSession) => reportOf(session.getProfile()),
  },
};
