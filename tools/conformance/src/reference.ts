import type { HostTensor } from "@emu/popart";
import type * as Ort from "onnxruntime-web";

/** Tensors by name. */
export type Tensors = Record<string, HostTensor>;

/** A model that onnxruntime has loaded. */
export interface ReferenceSession {
  run(feeds: Tensors): Promise<Tensors>;
  dispose(): Promise<void>;
}

/** How onnxruntime is set up. The thread count of onnxruntime-web is fixed by a process's first session. */
export interface ReferenceOptions {
  runtime?: "onnxruntime-web" | "onnxruntime-node";
  threads?: number;
  /** Off by default, so that an oracle computes each node as written. */
  optimise?: boolean;
}

/** Loads a model in onnxruntime. */
export async function openReference(
  model: Uint8Array,
  { runtime = "onnxruntime-web", threads = 1, optimise = false }: ReferenceOptions = {},
): Promise<ReferenceSession> {
  const ort: typeof Ort = await import(runtime);
  ort.env.wasm.numThreads = threads;
  ort.env.logLevel = "fatal";
  const session = await ort.InferenceSession.create(model, {
    graphOptimizationLevel: optimise ? "all" : "disabled",
    intraOpNumThreads: threads,
    logSeverityLevel: 4,
  });
  const toOrt = ({ type, data, dims }: HostTensor): Ort.Tensor => {
    // Where the host has no Float16Array of its own, onnxruntime takes bits.
    const typed = type === "float16" ? new Uint16Array(data.buffer, data.byteOffset, data.length) : data;
    return new ort.Tensor(type as "float32", typed as Float32Array, dims);
  };
  return {
    async run(feeds) {
      const inputs = Object.fromEntries(Object.entries(feeds).map(([name, feed]) => [name, toOrt(feed)]));
      return (await session.run(inputs, { logSeverityLevel: 4 })) as unknown as Tensors;
    },
    dispose: () => session.release(),
  };
}

/** The outputs that onnxruntime-web computes, with no optimisation. */
export async function referenceOutputs(model: Uint8Array, feeds: Tensors): Promise<Tensors> {
  const session = await openReference(model);
  try {
    return await session.run(feeds);
  } finally {
    await session.dispose();
  }
}
