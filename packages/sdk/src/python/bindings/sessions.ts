/** The sessions, their weights and their reports. */
import {
  type DataFlow,
  type HostTensor,
  InferenceSession,
  PyWeightsIO,
  TrainingSession,
  type TrainingSessionOptions,
} from "@emu/popart";
import { HOOKS } from "@emu/popart/internal";
import * as popdist from "@emu/popdist";
import type { SummaryOptions } from "@emu/poplar";
import { checkInterrupt, product } from "@emu/poplar/internal";
import type { Callable } from "../../bridge/server.js";
import type { Bindings } from "../../common/bindings.js";
import { pythonAdvice } from "./advice.js";
import { allocate, describeInfo, elementsOf, mapValues, type Room } from "./arrays.js";
import { methodNamed } from "./methods.js";
import { reportOf } from "./report.js";

type Options = TrainingSessionOptions & { readonly dataFlow: DataFlow };

export class PythonSession {
  readonly session: InferenceSession | TrainingSession;
  readonly anchors: DataFlow["anchors"];
  readonly reportOptions: SummaryOptions | undefined;

  constructor(Class: typeof InferenceSession | typeof TrainingSession, options: Options) {
    if (options.userOptions?.enableDistributedReplicatedGraphs) popdist.init();
    this.session = new Class({
      ...options,
      popartRules: true,
      onProgress: checkInterrupt,
      ...{ [HOOKS]: { advise: pythonAdvice } },
    });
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

/** PopART counts a weight's elements too. */
function shapedLike({ session }: PythonSession, id: string, tensor: HostTensor): HostTensor {
  const { dims } = session.infoOf(id);
  return product(dims) === tensor.data.length ? { ...tensor, dims } : tensor;
}

export const SESSIONS: Bindings = {
  types: {
    // Python reserves the word.
    RecomputationType: (name: string) => (name === "NoRecompute" ? "None" : name),
  },
  calls: {
    "InferenceSession.create": (options: Options) => new PythonSession(InferenceSession, options),
    "TrainingSession.create": (options: Options) => new PythonSession(TrainingSession, options),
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
