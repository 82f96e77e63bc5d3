import { checkInstance, checkInteger, PoplarError, show } from "../base/errors.js";
import { type TextSink, writerOf } from "../base/text-sink.js";
import type { ProgressCallback } from "../compiler/compile.js";
import { SanitizerError } from "../debug/finding.js";
import type { Graph } from "../graph/graph.js";
import { exactBytes, findHandle, findMetadata, type HostCallback } from "../host/host-link.js";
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
    this.#loaded = new LoadedGraph(executable.parts, settings);
    this.#autoReport = AutoReport.of(
      settings,
      buildProfile.bind(null, executable.parts.compiled, this.#loaded.counters),
    );
    this.#autoReport?.write();
  }

  /** Checks that a device is the machine that the graph was built for. An engine runs without this too. */
  load(device: Device): void {
    const { machine } = this.#open("load").compiled;
    const given = checkInstance("load's device", device, Device).getTarget().machine;
    if (
      given.arch === machine.arch &&
      given.numIPUs >= machine.numIPUs &&
      given.tilesPerIPU >= machine.tilesPerIPU
    )
      return;
    const describe = ({ numIPUs, arch, tilesPerIPU }: typeof machine): string =>
      `${numIPUs} × ${arch} of ${tilesPerIPU} tiles`;
    throw new PoplarError(
      "invalid-target",
      `The graph was built for ${describe(machine)}, but the device is ${describe(given)}. Build it for the device's target.`,
    );
  }

  /** Runs one of the programs that it was made with. */
  run(index = 0): void {
    const loaded = this.#idle("run");
    const { programs } = loaded.compiled.plan;
    const program =
      programs[
        checkInteger("The index of the program to run", index, 0, programs.length - 1, "invalid-index")
      ];
    this.#running = true;
    loaded.counters.countProgram(index);
    try {
      loaded.run(program);
    } catch (error) {
      if (error instanceof SanitizerError) loaded.counters.keep(error.findings);
      throw error;
    } finally {
      this.#running = false;
      this.#autoReport?.changed();
    }
  }

  loadAndRun(device: Device, index = 0): void {
    this.load(device);
    this.run(index);
  }

  /** Writes a tensor that `createHostWrite` named, from the type's own typed array or a plain array. */
  writeTensor(handle: string, values: HostData): void;
  /** The same for the bits of quarters, which also sets the tensor's metadata. */
  writeTensor(handle: string, metadata: QuarterMetadata, values: HostData): void;
  writeTensor(handle: string, second: HostData | QuarterMetadata, third?: HostData): void {
    const { linked, runner } = this.#open("writeTensor");
    const transfer = findHandle(linked.hostWrites, "host write", handle, "createHostWrite");
    const values = second instanceof QuarterMetadata ? (third as HostData) : second;
    const bytes = exactBytes(
      `The tensor ${show(handle)}`,
      transfer.type,
      transfer.bytes / transfer.type.size,
      values,
    );
    if (second instanceof QuarterMetadata)
      runner.write(findMetadata(linked.hostWrites, handle, transfer.type), Uint8Array.of(second.getBinary()));
    runner.write(transfer, bytes);
  }

  /** A copy of a tensor that `createHostRead` named, in a new array or in `into`. */
  readTensor<A extends HostArray = HostArray>(handle: string, into?: A): A {
    const { linked, runtime, runner } = this.#open("readTensor");
    const transfer = findHandle(linked.hostReads, "host read", handle, "createHostRead");
    const bytes = runtime.transfers.read(
      transfer,
      destination(`The tensor ${show(handle)}`, transfer.type, transfer.bytes, into),
    );
    runner.observer?.sent(transfer, `the tensor ${show(handle)}`);
    return into ?? (toHostArray(transfer.type, bytes) as A);
  }

  /** The format and scale of the quarters that `readTensor` gives. */
  readTensorMetadata(handle: string): QuarterMetadata {
    const { linked, runtime, runner } = this.#open("readTensorMetadata");
    const { type } = findHandle(linked.hostReads, "host read", handle, "createHostRead");
    const transfer = findMetadata(linked.hostReads, handle, type);
    runner.observer?.sent(transfer, `the metadata of ${show(handle)}`);
    return QuarterMetadata.fromBinary(runtime.transfers.read(transfer)[0]);
  }

  /** Keeps `array` by reference. Each copy takes its next elements, wrapping at the end, across runs. */
  connectStream(handle: string, array: HostData): void {
    this.#open("connectStream").host.connectStream(handle, array);
  }

  /** Has each copy call `callback`, with a buffer to fill or to read. */
  connectStreamToCallback<A extends HostArray = HostArray>(
    handle: string,
    callback: StreamCallback<A> | StreamCallbackObject<A>,
  ): void {
    this.#open("connectStreamToCallback").host.connectStreamToCallback(handle, callback as StreamCallback);
  }

  /** @internal `connectStream`, for a host that is another process. */
  connectStreamToMemory(handle: string, memory: HostMemory): void {
    this.#open("connectStream").host.connectStreamToMemory(handle, memory);
  }

  /** @internal What `writeTensor` takes, for a host that has only an address. */
  describeHostWrite(handle: string): { type: Type; numElements: number } {
    const { linked } = this.#open("writeTensor");
    const { type, bytes } = findHandle(linked.hostWrites, "host write", handle, "createHostWrite");
    return { type, numElements: bytes / type.size };
  }

  /** @internal What `copyToRemoteBuffer` takes. */
  describeRemoteRow(handle: string): { type: Type; numElements: number } {
    const { type, numElements } = this.#open("copyToRemoteBuffer").host.findRemoteBuffer(handle);
    return { type: typeNamed(type), numElements };
  }

  connectHostFunction(handle: string, callback: HostCallback): void {
    this.#open("connectHostFunction").host.connectHostFunction(handle, callback);
  }

  /** Writes one row of a remote buffer. The arguments are in Poplar's order: the source first. */
  copyToRemoteBuffer(values: HostData, handle: string, repeatIndex = 0): void {
    const { host, runner } = this.#open("copyToRemoteBuffer");
    const { type, numElements } = host.findRemoteBuffer(handle);
    const bytes = exactBytes(`A row of ${show(handle)}`, typeNamed(type), numElements, values);
    host.remoteRow(handle, repeatIndex).set(bytes);
    runner.observer?.wroteRemote(handle, repeatIndex);
  }

  /** A copy of one row of a remote buffer, in a new array or in `into`. */
  copyFromRemoteBuffer<A extends HostArray = HostArray>(handle: string, repeatIndex?: number): A;
  copyFromRemoteBuffer<A extends HostArray>(handle: string, into: A, repeatIndex?: number): A;
  copyFromRemoteBuffer(handle: string, second?: number | HostArray, third?: number): HostArray {
    const [into, repeatIndex] = typeof second === "object" ? [second, third] : [undefined, second];
    const { host, runner } = this.#open("copyFromRemoteBuffer");
    const type = typeNamed(host.findRemoteBuffer(handle).type);
    const row = host.remoteRow(handle, repeatIndex ?? 0);
    const bytes = destination(`A row of ${show(handle)}`, type, row.length, into);
    bytes.set(row);
    runner.observer?.readRemote(handle, repeatIndex ?? 0);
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
    const { runner } = this.#open("setPrintTensorStream");
    runner[source === "tensors" ? "print" : "printForVertex"] = (line) => write(`${line}\n`);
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
    this.#idle("enableExecutionProfiling").counters.enabled = true;
  }

  /** Leaves later runs out of the profile. */
  disableExecutionProfiling(): void {
    this.#idle("disableExecutionProfiling").counters.enabled = false;
  }

  /** Forgets the runs so far, and their findings. */
  resetExecutionProfile(): void {
    this.#idle("resetExecutionProfile").counters.reset();
    this.#autoReport?.changed();
  }

  /** This moment, for `reportTiming`. */
  getTimeStamp(): TimerTimePoint {
    return { hostSeconds: performance.now() / 1000, cycles: this.#open("getTimeStamp").counters.clock };
  }

  /** The time between two stamps: on the host, and as estimated for the IPU. */
  reportTiming(start: TimerTimePoint, end: TimerTimePoint): string {
    return describeTiming(start, end, this.#open("reportTiming").compiled.machine.clockHz);
  }

  /** Frees the tiles' memory. Calling it again does nothing. */
  dispose(): void {
    if (this.#loaded) this.#idle("dispose").runtime.dispose();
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
