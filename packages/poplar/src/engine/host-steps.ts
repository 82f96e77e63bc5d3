/** The steps that the host takes part in. */
import { PoplarError } from "../base/errors.js";
import type { LinkedStep, LinkedTransfer } from "../compiler/link/link.js";
import { describeStep } from "../compiler/lower/lower.js";
import type { Step } from "../compiler/lower/steps.js";
import type { RemoteBuffer } from "../graph/host-io.js";
import { toValues } from "../target/host-data.js";
import { QuarterMetadata } from "../target/quarter.js";
import type { HostLink } from "./host-link.js";
import { formatTensor } from "./print-tensor.js";
import type { Runtime } from "./runtime.js";

/** What a host step works with. */
export interface HostContext {
  readonly runtime: Runtime;
  readonly host: HostLink;
  /** In a checked run, what to add to an address to find its shadow. */
  readonly shadowOffset: number | undefined;
  /** The cycles so far. */
  clock(): number;
  write(transfer: LinkedTransfer, bytes: Uint8Array): void;
  print(line: string): void;
}

export function readValues(runtime: Runtime, transfer: LinkedTransfer): (number | bigint)[] {
  return toValues(transfer.type, runtime.transfers.read(transfer));
}

function copyRemote(
  context: HostContext,
  buffer: RemoteBuffer,
  indexed: boolean,
  { fromTiles, toTiles }: LinkedStep,
): void {
  const { runtime, host, shadowOffset } = context;
  const indices = indexed ? readValues(runtime, fromTiles[0]).map(Number) : [0];
  const [inward] = toTiles;
  const copy = (rows: Uint8Array[], base: number): void => {
    const bytes = inward
      ? new Uint8Array(inward.bytes)
      : runtime.transfers.read(fromTiles[fromTiles.length - 1], undefined, base);
    for (const [i, row] of rows.entries()) {
      if (inward) bytes.set(row, i * row.length);
      else row.set(bytes.subarray(i * row.length, (i + 1) * row.length));
    }
    if (inward) runtime.transfers.write(inward, bytes, base);
  };
  copy(
    indices.map((index) => host.remoteRow(buffer, index)),
    0,
  );
  if (shadowOffset !== undefined)
    copy(
      indices.map((index) => host.remoteShadow(buffer, index)),
      shadowOffset,
    );
}

export function runHostStep(context: HostContext, step: Step & { kind: "host" }, linked: LinkedStep): void {
  const { runtime, host } = context;
  const { action } = step;
  const { fromTiles, toTiles } = linked;
  switch (action.kind) {
    case "stream":
      if (toTiles.length > 0) context.write(toTiles[0], host.stream(action.stream).take());
      else host.stream(action.stream).give((bytes) => runtime.transfers.read(fromTiles[0], bytes));
      return;
    case "remote":
      copyRemote(context, action.buffer, action.indexed, linked);
      return;
    case "function":
      for (const [i, bytes] of host
        .call(
          action.function,
          fromTiles.map((transfer) => runtime.transfers.read(transfer)),
        )
        .entries())
        context.write(toTiles[i], bytes);
      return;
    case "print": {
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
      if (fromTiles.length > 0 && Number(readValues(runtime, fromTiles[0])[0]) === 0) return;
      throw new PoplarError(
        "aborted",
        `The ${describeStep(step)} stopped the run${action.message === "" ? "." : `: ${action.message}`}`,
      );
    case "stamp": {
      const since =
        fromTiles.length > 0 ? new BigUint64Array(runtime.transfers.read(fromTiles[0]).buffer)[0] : 0n;
      context.write(toTiles[0], new Uint8Array(BigUint64Array.of(BigInt(context.clock()) - since).buffer));
      return;
    }
    case "rounding":
      runtime.setRounding(action.mode);
      return;
    case "sync":
      return;
  }
}
