/** Runs small models through a session, as a user would. */
import { Target } from "@emu/poplar";
import { expect } from "vitest";
import {
  Builder,
  type DataType,
  type HostTensor,
  InferenceSession,
  type InferenceSessionOptions,
  Literal,
  TensorInfo,
} from "../src/index.js";
import { SWITCHES, toHostTensor, toLiteral } from "../src/internal.js";

/** A host tensor of `values`, each converted to `type`. */
export function tensor(type: DataType, dims: number[], values: ArrayLike<number | bigint>): HostTensor {
  return toHostTensor(Literal.of(type, dims, values));
}

/** A float32 tensor; by default 0, 1, 2… */
export function floats(dims: number[], values?: ArrayLike<number>): HostTensor {
  return tensor(
    "float32",
    dims,
    values ?? Array.from({ length: dims.reduce((a, b) => a * b, 1) }, (_, i) => i),
  );
}

export function ints(...values: (number | bigint)[]): HostTensor {
  return tensor("int64", [values.length], values);
}

/** A host tensor's values, with the narrow floats decoded. */
export function numbers(host: HostTensor): number[] {
  return toLiteral("The result", host).numbers();
}

/** A session on four tiles, under the sanitizer, whose graph is checked after each transform. */
export function open(builder: Builder, options: Partial<InferenceSessionOptions> = {}): InferenceSession {
  return new InferenceSession({
    fnModel: builder.getModelProto(),
    target: Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 4 }),
    engineOptions: { threads: 1, check: true },
    onWarning: () => {},
    [SWITCHES]: { verifies: true },
    ...options,
  });
}

export interface RunOptions {
  readonly opset?: number;
  readonly domain?: string;
  readonly outputs?: number;
  /** The inputs that are initializers, by index. The others are fed. */
  readonly constants?: readonly number[];
  readonly tiles?: number;
}

export function bitsOf({ type, dims, data }: HostTensor) {
  return { type, dims, bytes: Buffer.from(data.buffer, data.byteOffset, data.byteLength).toString("hex") };
}

/**
 * Runs one node checked, and then unchecked twice: all must give the same bits, and the last run shows that the one
 * before left the weights alone. `undefined` skips an input.
 */
export function runOp(
  type: string,
  inputs: readonly (HostTensor | undefined)[],
  attributes: Record<string, unknown> = {},
  {
    domain = "ai.onnx",
    opset = domain === "ai.onnx" ? 21 : 1,
    outputs = 1,
    constants = [],
    tiles = 4,
  }: RunOptions = {},
): HostTensor[] {
  const builder = new Builder({ opsets: { [domain]: opset } });
  const feeds: Record<string, HostTensor> = {};
  const ids = inputs.map((input, index) => {
    if (!input) return "";
    if (constants.includes(index)) return builder.addInitializedInputTensor(input);
    const id = builder.addInputTensor(new TensorInfo(input.type, input.dims));
    feeds[id] = input;
    return id;
  });
  const names = builder.customOp({ domain, type, version: opset }, ids, outputs, attributes);
  for (const name of names) builder.addOutputTensor(name);
  const target = Target.createIPUTarget(1, "ipu2", { tilesPerIPU: tiles });
  const sessions = [true, false].map((check) =>
    open(builder, { target, engineOptions: { threads: 1, check } }),
  );
  try {
    const [first, ...others] = [0, 1, 1].map((i) => Object.values(sessions[i].run(feeds)));
    for (const other of others) expect(other.map(bitsOf)).toEqual(first.map(bitsOf));
    return first;
  } finally {
    for (const session of sessions) session.dispose();
  }
}

/** A subgraph of `parent` with `count` inputs, and the outputs that `build` returns. */
export function subgraph(
  parent: Builder,
  count: number,
  build: (builder: Builder, inputs: string[]) => string[],
): Builder {
  const builder = parent.createSubgraphBuilder();
  const inputs = Array.from({ length: count }, () => builder.addUntypedInputTensor());
  for (const id of build(builder, inputs)) builder.addOutputTensor(id);
  return builder;
}

/** A session whose compilations are counted, by their progress reports. */
export function counting(builder: Builder) {
  const counts = { compiled: 0 };
  let last = 100;
  const onProgress = (done: number) => {
    if (done < last) counts.compiled++;
    last = done;
  };
  return { session: open(builder, { onProgress }), counts };
}
