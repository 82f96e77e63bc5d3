/** What the host has connected to an engine's streams and host functions, for all its replicas. */
import { largest, range } from "../base/arithmetic.js";
import { checkCallback } from "../base/callbacks.js";
import { checkInteger, PoplarError, show } from "../base/errors.js";
import type { WarningCallback } from "../base/warnings.js";
import type { HostEnds, HostStream } from "../compiled/compiled-graph.js";
import type { HostAction } from "../compiled/steps.js";
import type { HostData } from "../target/host-data.js";
import { findFunction, findHandle, type HostCallback, ReplicaLink } from "./host-link.js";
import {
  arrayEnd,
  broadcastEnd,
  callbackEnd,
  type HostMemory,
  memoryEnd,
  type StreamCallback,
  type StreamCallbackObject,
  type StreamEnd,
} from "./stream-ends.js";

/** Where a method takes a `replica`, `undefined` means all of them. */
export class Connections {
  readonly links: readonly ReplicaLink[];

  constructor(
    private readonly ends: HostEnds,
    replicas: number,
    private readonly mayPrefetch: boolean,
    private readonly warn: WarningCallback,
  ) {
    this.links = range(replicas).map((replica) => new ReplicaLink(ends, replica));
  }

  /** Returns `replica`, which must be one of the engine's. */
  checkReplica(replica: number): number {
    return checkInteger(
      "The index of one of this engine's replicas",
      replica,
      0,
      this.links.length - 1,
      "invalid-index",
    );
  }

  connectStream(handle: string, array: HostData): void {
    this.#connect(handle, undefined, (stream, lanes) => arrayEnd(handle, stream, lanes, array));
  }

  connectStreamToMemory(handle: string, memory: HostMemory): void {
    this.#connect(handle, undefined, (stream, lanes) => memoryEnd(handle, stream, lanes, memory));
  }

  connectStreamToCallback(
    handle: string,
    replica: number | undefined,
    callback: StreamCallback | StreamCallbackObject,
  ): void {
    this.#connect(handle, replica, (stream) =>
      callbackEnd(handle, stream, callback, this.mayPrefetch, this.warn),
    );
  }

  connectHostFunction(handle: string, replica: number | undefined, callback: HostCallback): void {
    const call = checkCallback(`the host function ${show(handle)}`, callback, this.warn);
    findFunction(this.ends, handle);
    for (const link of this.#linksOf(replica)) link.functions.set(handle, call);
  }

  checkConnected(action: HostAction): void {
    if (action.kind === "stream")
      this.#checkAll("stream", action.stream, "streams", "connectStream or connectStreamToCallback");
    if (action.kind === "function")
      this.#checkAll("host function", action.function, "functions", "connectHostFunction");
  }

  /** After a run that failed between two replicas' copies, has those that are behind skip theirs. */
  realign(): void {
    for (const handle of this.ends.streams.keys()) {
      const streams = this.links.flatMap((link) => link.streams.get(handle) ?? []);
      const furthest = largest(streams.map(({ turns }) => turns));
      for (const stream of streams) {
        stream.turns = furthest;
        stream.end.forget?.();
      }
    }
  }

  #checkAll(what: string, handle: string, table: "streams" | "functions", remedy: string): void {
    const missing = this.links.findIndex((link) => !link[table].has(handle));
    if (missing < 0) return;
    const where = this.links.length > 1 ? ` for replica ${missing}` : "";
    throw new PoplarError(
      "stream-not-connected",
      `The ${what} ${show(handle)} is not connected${where}. Call ${remedy} before run.`,
    );
  }

  /** A buffer has `lanes` replicas' elements side by side in each copy. */
  #connect(
    handle: string,
    replica: number | undefined,
    make: (stream: HostStream, lanes: number) => StreamEnd,
  ): void {
    const stream = findHandle(
      this.ends.streams,
      "stream",
      handle,
      "addHostToDeviceFIFO or addDeviceToHostFIFO",
    );
    const { links } = this;
    const chosen = this.#linksOf(replica);
    const isShared = stream.isBroadcast && links.length > 1;
    if (isShared && replica)
      throw new PoplarError(
        "invalid-index",
        `The stream ${show(handle)} is broadcast, so one callback serves every replica. Connect it for replica 0, not ${replica}.`,
      );
    const end = isShared ? broadcastEnd(make(stream, 1), links.length) : make(stream, links.length);
    for (const link of isShared ? links : chosen) link.streams.set(handle, { end, turns: 0 });
  }

  #linksOf(replica: number | undefined): readonly ReplicaLink[] {
    return replica === undefined ? this.links : [this.links[this.checkReplica(replica)]];
  }
}
