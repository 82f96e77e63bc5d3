/** What a step is given, and what it returns. */
import { type AnchorKind, AnchorReturnType, DataFlow, type HostTensor, PyStepIO } from "@emu/popart";
import { StepCallbacks } from "@emu/popart/internal";
import { PoplarError } from "@emu/poplar";
import { product, show, showShape } from "@emu/poplar/internal";
import type { Bindings } from "../../common/bindings.js";
import { allocate, dtypeOf, elementsOf, mapValues, type Room } from "./arrays.js";
import type { PythonSession } from "./sessions.js";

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

export const STEPS: Bindings = {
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
  },
  calls: {
    "AnchorReturnType.describe": ({ kind }: AnchorReturnType) => kind,
    "Session.run": run,
    "Session.runWithCallbacks": runWithCallbacks,
    "Session.initAnchorArrays": ({ session, anchors }: PythonSession) =>
      Object.entries(session.initAnchorArrays())
        .filter(([id]) => anchors.has(id))
        .map(([id, tensor]) => [id, dtypeOf(tensor), tensor.dims]),
  },
};
