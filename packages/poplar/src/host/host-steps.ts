/** The steps that the host takes part in. */
import { PoplarError, show, unreachable } from "../base/errors.js";
import { type CompiledGraph, describeStep } from "../compiled/compiled-graph.js";
import { tileOfScalar } from "../compiled/copies.js";
import type { HostAction, Step } from "../compiled/steps.js";
import type { LinkedStep } from "../link/link.js";
import type { LinkedTransfer } from "../link/transfers.js";
import type { ReplicaAction } from "../program/host-action.js";
import type { Runtime } from "../runtime/runtime.js";
import { toValues } from "../target/host-data.js";
import { QuarterMetadata } from "../target/quarter.js";
import type { ReplicaLink } from "./host-link.js";
import { formatTensor } from "./print-tensor.js";

/** What a host step tells whoever watches a run. */
export interface HostObserver {
  /** A step is about to branch on its predicate. */
  branch(step: Step): void;
  /** A step copied some rows of a remote buffer, each of `rowBytes`, to the tiles or from them. */
  copiedRemote(handle: string, rows: readonly number[], rowBytes: number, step: LinkedStep): void;
  /** The host wrote a row of a remote buffer. */
  wroteRemote(handle: string, row: number): void;
  /** The host read one. */
  readRemote(handle: string, row: number): void;
  /** The host gets a tensor, which it knows as `what`. */
  sent(transfer: LinkedTransfer, what: string): void;
}

/** What a host step works with. */
export interface HostContext {
  readonly runtime: Runtime;
  readonly host: ReplicaLink;
  readonly compiled: CompiledGraph;
  readonly observer: HostObserver | undefined;
  /** The cycles so far, by the clock of a tile's IPU. */
  timeOn(tile: number): number;
  write(transfer: LinkedTransfer, bytes: Uint8Array): void;
  print(line: string): void;
  warn(message: string): void;
}

export function readValues(runtime: Runtime, transfer: LinkedTransfer): (number | bigint)[] {
  return toValues(transfer.type, runtime.transfers.read(transfer));
}

/** Makes a remote buffer's step on `rows`. `base` is added to each address on the tiles. */
export function copyRows(
  { transfers }: Runtime,
  { fromTiles, toTiles }: LinkedStep,
  rows: readonly Uint8Array[],
  base: number,
): void {
  const [inward] = toTiles;
  const bytes = inward
    ? new Uint8Array(inward.bytes)
    : transfers.read(fromTiles[fromTiles.length - 1], undefined, base);
  for (const [i, row] of rows.entries()) {
    if (inward) bytes.set(row, i * row.length);
    else row.set(bytes.subarray(i * row.length, (i + 1) * row.length));
  }
  if (inward) transfers.write(inward, bytes, base);
}

function copyRemote(
  { runtime, host, observer }: HostContext,
  handle: string,
  indexed: boolean,
  step: LinkedStep,
): void {
  const indices = indexed ? readValues(runtime, step.fromTiles[0]).map(Number) : [0];
  const rows = indices.map((index) => host.remoteRow(handle, index));
  copyRows(runtime, step, rows, 0);
  observer?.copiedRemote(handle, indices, rows[0]?.length ?? 0, step);
}

export function runHostStep(
  context: HostContext,
  step: Step,
  action: Exclude<HostAction, ReplicaAction>,
  linked: LinkedStep,
): void {
  const { runtime, host, observer } = context;
  const { fromTiles, toTiles } = linked;
  switch (action.kind) {
    case "stream":
      if (toTiles.length > 0) context.write(toTiles[0], host.take(action.stream));
      else {
        observer?.sent(fromTiles[0], `the stream ${show(action.stream)}`);
        host.give(action.stream, (bytes) => runtime.transfers.read(fromTiles[0], bytes));
      }
      return;
    case "remote":
      copyRemote(context, action.buffer, action.indexed, linked);
      return;
    case "function":
      for (const [i, transfer] of fromTiles.entries())
        observer?.sent(transfer, `input ${i} of the host function ${show(action.function)}`);
      for (const [i, bytes] of host
        .call(
          action.function,
          fromTiles.map((transfer) => runtime.transfers.read(transfer)),
        )
        .entries())
        context.write(toTiles[i], bytes);
      return;
    case "print": {
      observer?.sent(fromTiles[0], `the printed tensor ${show(action.title)}`);
      const [values, metadata] = fromTiles.map((transfer) => readValues(runtime, transfer));
      const quarter = metadata && QuarterMetadata.fromBinary(Number(metadata[0]));
      context.print(
        formatTensor(
          action.title,
          fromTiles[0].type,
          action.shape,
          quarter ? values.map((bits) => quarter.decode(Number(bits))) : values,
          action.format,
        ),
      );
      return;
    }
    case "abort":
      if (fromTiles.length > 0) observer?.branch(step);
      if (fromTiles.length > 0 && Number(readValues(runtime, fromTiles[0])[0]) === 0) return;
      throw new PoplarError(
        "aborted",
        `The ${describeStep(context.compiled, step)} stopped the run${action.message === "" ? "." : `: ${action.message}`}`,
      );
    case "warn":
      if (Number(readValues(runtime, fromTiles[0])[0]) !== 0)
        context.warn(`The ${describeStep(context.compiled, step)} found ${action.message}`);
      return;
    case "stamp": {
      const since =
        fromTiles.length > 0 ? new BigUint64Array(runtime.transfers.read(fromTiles[0]).buffer)[0] : 0n;
      const now = BigInt(context.timeOn(tileOfScalar(context.compiled.plan, step.toTiles[0])));
      context.write(toTiles[0], new Uint8Array(BigUint64Array.of(now - since).buffer));
      return;
    }
    case "rounding":
      runtime.setRounding(action.mode);
      return;
    case "sync":
      return;
    default:
      unreachable(action);
  }
}
