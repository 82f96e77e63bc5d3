import { checkInstance, checkInteger, PoplarError, show } from "../base/errors.js";
import { type TextSink, writerOf } from "../base/text-sink.js";
import type { ProgressCallback } from "../compiler/compile.js";
import type { Graph } from "../graph/graph.js";
import {
  exactBytes,
  findHandle,
  findMetadata,
  findRemoteBuffer,
  type HostCallback,
} from "../host/host-link.js";
import type { HostMemory, StreamCallback, StreamCallbackObject } from "../host/stream-ends.js";
import { buildExecutionProfile } from "../profile/execution.js";
import type { ExecutionProfile, GraphProfile, Profile } from "../profile/format.js";
import { buildGraphProfile, buildProfile } from "../profile/profile.js";
import { type SummaryOptions, summarise } from "../profile/summary.js";
import { describeTiming, type TimerTimePoint } from "../profile/timing.js";
import type { Program } from "../program/program.js";
import { Device } from "../target/device.js";
import { type HostArray, type HostData, sharedBytes, toHostArray } from "../target/host-data.js";
import { QuarterMetadata } from "../target/quarter.js";
import { type Type, typeNamed } from "../target/type.js";
import { AutoReport } from "./auto-report.js";
import { compileGraph, Executable } from "./executable.js";
import { HostMemoryError } from "./host-memory.js";
import { LoadedGraph } from "./loaded-graph.js";
import { type EngineOptions, readEngineOptions } from "./options.js";

export type { TextSink };

/** The bytes of the array that a read goes into: the caller's, or a new one. */
function destination(what: string, type: Type, bytes: number, into: HostArray | undefined): Uint8Array {
  if (into === undefined) return new Uint8Array(bytes);
  const shared = sharedBytes(what, type, into);
  if (shared?.length === bytes) return shared;
  throw new PoplarError(
    "shape-mismatch",
    `${what} has ${bytes / type.size} elements, so it is read into a typed array of that length, not ${show(into)} of ${into.length}.`,
  );
}

function describeTensor(handle: string, replicas: number): string {
  return `The tensor ${show(handle)}${replicas > 1 ? `, over ${replicas} replicas,` : ""}`;
}

/** The arguments after a handle: a callback, which a replica's index may come before. */
function replicaAndCallback<T>([first, second]: readonly unknown[]): [number | undefined, T] {
  return typeof first === "number" && second !== undefined ? [first, second as T] : [undefined, first as T];
}

/** Runs compiled programs on emulated tiles. Variables keep their values across runs and programs. */
export class Engine {
  #loaded: LoadedGraph | undefined;
  #autoReport: AutoReport | undefined;
  #running = false;

  constructor(
    graph: Graph,
    programs: Program | readonly Program[],
    options?: EngineOptions,
    onProgress?: ProgressCallback,
  );
  /** `options` add to those that it was compiled with. */
  constructor(executable: Executable, options?: EngineOptions);
  constructor(
    source: Graph | Executable,
    second?: Program | readonly Program[] | EngineOptions,
    options?: EngineOptions,
    onProgress?: ProgressCallback,
  ) {
    const executable =
      source instanceof Executable ? source : compileGraph(source, second as Program, options, onProgress);
    const settings = readEngineOptions(
      executable.parts.options,
      source === executable ? (second as EngineOptions) : options,
    );
    try {
      this.#loaded = new LoadedGraph(executable.parts, settings);
    } catch (error) {
      if (error instanceof HostMemoryError) AutoReport.of(settings, () => error.profile)?.changed();
      throw error;
    }
    this.#autoReport = AutoReport.of(
      settings,
      buildProfile.bind(null, executable.parts.compiled, this.#loaded.counters),
    );
    this.#autoReport?.write();
  }

  /**
   * Checks that a device is the machine that the graph was built for. An engine runs without this too. Loading resets no
   * variable, and an engine that goes on after another has displaced it gets a warning.
   */
  load(device: Device): void {
    const { compiled, runners, tenancy } = this.#open("load");
    const machine = { ...compiled.machine, numIPUs: runners.length * compiled.machine.numIPUs };
    const given = checkInstance("load's device", device, Device).getTarget().machine;
    if (
      given.arch === machine.arch &&
      given.numIPUs >= machine.numIPUs &&
      given.tilesPerIPU >= machine.tilesPerIPU
    ) {
      tenancy.moveTo(device);
      return;
    }
    const describe = ({ numIPUs, arch, tilesPerIPU }: typeof machine): string =>
      `${numIPUs} × ${arch} of ${tilesPerIPU} tiles`;
    throw new PoplarError(
      "invalid-target",
      `The graph was built for ${describe(machine)}, but the device is ${describe(given)}. Build it for the device's target.`,
    );
  }

  /** Runs one of the programs that it was made with, on every replica. */
  run(index = 0): void {
    const loaded = this.#idle("run");
    const { length } = loaded.compiled.plan.programs;
    checkInteger("The index of the program to run", index, 0, length - 1, "invalid-index");
    this.#running = true;
    try {
      loaded.run(index);
    } finally {
      this.#running = false;
      this.#autoReport?.changed();
    }
  }

  loadAndRun(device: Device, index = 0): void {
    this.load(device);
    this.run(index);
  }

  /**
   * Writes a tensor that `createHostWrite` named, from the type's own typed array or a plain array. The values are
   * those of each of this process's replicas in turn.
   */
  writeTensor(handle: string, values: HostData): void;
  /** The same for the bits of quarters, which also sets the tensor's metadata. */
  writeTensor(handle: string, metadata: QuarterMetadata, values: HostData): void;
  writeTensor(handle: string, second: HostData | QuarterMetadata, third?: HostData): void {
    const { linked, runners, tenancy } = this.#open("writeTensor");
    const transfer = findHandle(linked.hostWrites, "host write", handle, "createHostWrite");
    const values = second instanceof QuarterMetadata ? (third as HostData) : second;
    const { type } = transfer;
    const numElements = (runners.length * transfer.bytes) / type.size;
    const bytes = exactBytes(describeTensor(handle, runners.length), type, numElements, values);
    tenancy.change();
    for (const [replica, runner] of runners.entries()) {
      if (second instanceof QuarterMetadata)
        runner.write(findMetadata(linked.hostWrites, handle, type), Uint8Array.of(second.getBinary()));
      runner.write(transfer, bytes.subarray(replica * transfer.bytes, (replica + 1) * transfer.bytes));
    }
  }

  /** A copy of a tensor that `createHostRead` named, in a new array or in `into`: each of this process's replicas' in turn. */
  readTensor<A extends HostArray = HostArray>(handle: string, into?: A): A {
    const { linked, runners, tenancy } = this.#open("readTensor");
    const transfer = findHandle(linked.hostReads, "host read", handle, "createHostRead");
    const what = describeTensor(handle, runners.length);
    const bytes = destination(what, transfer.type, runners.length * transfer.bytes, into);
    tenancy.check();
    for (const [replica, { runtime, observer }] of runners.entries()) {
      runtime.transfers.read(
        transfer,
        bytes.subarray(replica * transfer.bytes, (replica + 1) * transfer.bytes),
      );
      observer?.sent(transfer, `the tensor ${show(handle)}`);
    }
    return into ?? (toHostArray(transfer.type, bytes) as A);
  }

  /** The format and scale of the quarters that `readTensor` gives; with several replicas, of the first one's. */
  readTensorMetadata(handle: string): QuarterMetadata {
    const { linked, runners } = this.#open("readTensorMetadata");
    const [{ runtime, observer }] = runners;
    const { type } = findHandle(linked.hostReads, "host read", handle, "createHostRead");
    const transfer = findMetadata(linked.hostReads, handle, type);
    observer?.sent(transfer, `the metadata of ${show(handle)}`);
    return QuarterMetadata.fromBinary(runtime.transfers.read(transfer)[0]);
  }

  /**
   * Keeps `array` by reference. Each copy takes its next elements, wrapping at the end, across runs. Unless the stream is
   * broadcast, a copy has elements for each of this process's replicas in turn.
   */
  connectStream(handle: string, array: HostData): void {
    this.#open("connectStream").connections.connectStream(handle, array);
  }

  /** Has each copy call `callback`, with a buffer to fill or to read: once for each replica, unless the stream is broadcast. */
  connectStreamToCallback<A extends HostArray = HostArray>(
    handle: string,
    callback: StreamCallback<A> | StreamCallbackObject<A>,
  ): void;
  /** The same for one replica, counted from this process's first. */
  connectStreamToCallback<A extends HostArray = HostArray>(
    handle: string,
    replica: number,
    callback: StreamCallback<A> | StreamCallbackObject<A>,
  ): void;
  connectStreamToCallback(handle: string, ...rest: unknown[]): void {
    const { connections } = this.#open("connectStreamToCallback");
    connections.connectStreamToCallback(handle, ...replicaAndCallback<StreamCallback>(rest));
  }

  /** @internal `connectStream`, for a host that is another process. */
  connectStreamToMemory(handle: string, memory: HostMemory): void {
    this.#open("connectStream").connections.connectStreamToMemory(handle, memory);
  }

  /** @internal What `writeTensor` takes, for a host that has only an address. */
  describeHostWrite(handle: string): { type: Type; numElements: number } {
    const { linked, runners } = this.#open("writeTensor");
    const { type, bytes } = findHandle(linked.hostWrites, "host write", handle, "createHostWrite");
    return { type, numElements: (runners.length * bytes) / type.size };
  }

  /** @internal What `copyToRemoteBuffer` takes. */
  describeRemoteRow(handle: string): { type: Type; numElements: number } {
    const { type, numElements } = findRemoteBuffer(this.#open("copyToRemoteBuffer").compiled.host, handle);
    return { type: typeNamed(type), numElements };
  }

  /** Every replica calls `callback`. */
  connectHostFunction(handle: string, callback: HostCallback): void;
  /** One replica does, counted from this process's first. */
  connectHostFunction(handle: string, replica: number, callback: HostCallback): void;
  connectHostFunction(handle: string, ...rest: unknown[]): void {
    const { connections } = this.#open("connectHostFunction");
    connections.connectHostFunction(handle, ...replicaAndCallback<HostCallback>(rest));
  }

  /** Writes one row of one replica's remote buffer. The arguments are in Poplar's order: the source first. */
  copyToRemoteBuffer(values: HostData, handle: string, repeatIndex = 0, replica = 0): void {
    const { connections, runners } = this.#open("copyToRemoteBuffer");
    const { host, observer } = runners[connections.checkReplica(replica)];
    const { type, numElements } = this.describeRemoteRow(handle);
    const bytes = exactBytes(`A row of ${show(handle)}`, type, numElements, values);
    host.remoteRow(handle, repeatIndex).set(bytes);
    observer?.wroteRemote(handle, repeatIndex);
  }

  /** A copy of one row of one replica's remote buffer, in a new array or in `into`. */
  copyFromRemoteBuffer<A extends HostArray = HostArray>(
    handle: string,
    repeatIndex?: number,
    replica?: number,
  ): A;
  copyFromRemoteBuffer<A extends HostArray>(
    handle: string,
    into: A,
    repeatIndex?: number,
    replica?: number,
  ): A;
  copyFromRemoteBuffer(handle: string, ...rest: (number | HostArray | undefined)[]): HostArray {
    const into = typeof rest[0] === "object" ? (rest.shift() as HostArray) : undefined;
    const [repeatIndex = 0, replica = 0] = rest as number[];
    const { connections, runners } = this.#open("copyFromRemoteBuffer");
    const { host, observer } = runners[connections.checkReplica(replica)];
    const { type } = this.describeRemoteRow(handle);
    const row = host.remoteRow(handle, repeatIndex);
    const bytes = destination(`A row of ${show(handle)}`, type, row.length, into);
    bytes.set(row);
    observer?.readRemote(handle, repeatIndex);
    return into ?? toHostArray(type, bytes);
  }

  /** Where `PrintTensor` and a C++ vertex's `printf` write; by default, the console. */
  setPrintTensorStream(sink: TextSink): void {
    this.setPrinter("tensors", sink);
    this.setPrinter("vertices", sink);
  }

  /** @internal Poplar has a stream for each of the two. */
  setPrinter(source: "tensors" | "vertices", sink: TextSink): void {
    const write = writerOf("setPrintTensorStream", sink);
    for (const { printers } of this.#open("setPrintTensorStream").runners)
      printers[source] = (line) => write(`${line}\n`);
  }

  /** What the graph needs, and what the runs so far have cost. */
  getProfile(): Profile {
    const { compiled, counters } = this.#open("getProfile");
    return buildProfile(compiled, counters);
  }

  /** The part of the profile that runs don't change. */
  getGraphProfile(): GraphProfile {
    return buildGraphProfile(this.#open("getGraphProfile").compiled);
  }

  /** The part of the profile that runs change. */
  getExecutionProfile(): ExecutionProfile {
    const { compiled, counters } = this.#open("getExecutionProfile");
    return buildExecutionProfile(compiled, counters);
  }

  /** Prints the profile in Poplar's layout; by default, to the console. */
  printProfileSummary(sink?: TextSink, options?: SummaryOptions): void {
    this.#open("printProfileSummary");
    const write = sink === undefined ? undefined : writerOf("printProfileSummary", sink);
    const text = summarise(this.getProfile(), options);
    if (write) write(`${text}\n`);
    else console.log(text);
  }

  /** Counts later runs in the profile, as a new engine does. */
  enableExecutionProfiling(): void {
    this.#idle("enableExecutionProfiling").counters.clocks.isCounting = true;
  }

  /** Leaves later runs out of the profile. */
  disableExecutionProfiling(): void {
    this.#idle("disableExecutionProfiling").counters.clocks.isCounting = false;
  }

  /** Forgets the runs so far, and their findings. */
  resetExecutionProfile(): void {
    this.#idle("resetExecutionProfile").counters.reset();
    this.#autoReport?.changed();
  }

  /** This moment, for `reportTiming`. */
  getTimeStamp(): TimerTimePoint {
    return { hostSeconds: performance.now() / 1000, cycles: this.#open("getTimeStamp").counters.clocks.now };
  }

  /** The time between two stamps: on the host, and as estimated for the IPU. */
  reportTiming(start: TimerTimePoint, end: TimerTimePoint): string {
    return describeTiming(start, end, this.#open("reportTiming").compiled.machine.clockHz);
  }

  /** Frees the tiles' memory. Calling it again does nothing. */
  dispose(): void {
    if (this.#loaded) this.#idle("dispose").dispose();
    this.#autoReport?.flush();
    this.#loaded = this.#autoReport = undefined;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #open(method: string): LoadedGraph {
    if (this.#loaded) return this.#loaded;
    throw new PoplarError(
      "disposed",
      `${method} was called on an engine that has been disposed of. Make a new Engine.`,
    );
  }

  #idle(method: string): LoadedGraph {
    if (!this.#running) return this.#open(method);
    throw new PoplarError(
      "engine-busy",
      `${method} was called during a run of the same engine, as from a vertex or a callback. Call it once the run has ended.`,
    );
  }
}
