/** Carries rows between replicas, with their shadows in a checked run. It only copies: vertices do any arithmetic. */
import { largest, range } from "../base/arithmetic.js";
import type { Step } from "../compiled/steps.js";
import type { Runner } from "../runner/runner.js";
import type { LocalReplicas, Place } from "./job.js";
import type { Round, SourceRow } from "./round.js";

/** A message starts with the time at which its instance's last replica arrived. */
const TIME_BYTES = 8;

/** Memory that every exchange uses again, since fresh pages cost more than the copy. */
class Room {
  #bytes = new Uint8Array(0);

  take(length: number): Uint8Array {
    if (this.#bytes.length < length) this.#bytes = new Uint8Array(length);
    return this.#bytes.subarray(0, length);
  }
}

/** A tensor's bytes, and in a checked run their shadows. */
type Planes = readonly Uint8Array[];

const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, TIME_BYTES);

export class Postman {
  readonly #planes: number[];
  readonly #sources: Room[][];
  readonly #messages: Room[];
  readonly #destination: Room[];

  constructor(
    private readonly local: LocalReplicas,
    private readonly runners: readonly Runner[],
  ) {
    this.#planes = range(runners[0].observer ? 2 : 1);
    const rooms = (): Room[] => this.#planes.map(() => new Room());
    this.#sources = runners.map(rooms);
    this.#destination = rooms();
    this.#messages = range(local.job.numInstances).map(() => new Room());
  }

  /** Makes the exchange at which every local replica stands. With no `step`, they only wait for the slowest of all. */
  deliver(place: Place, step: Step | undefined, { rowBytes, sends, arrivals }: Round): void {
    const { job } = this.local;
    const sources = step ? this.runners.map((_, replica) => this.#read(replica, step)) : [];
    const rowOf = ({ replica, row }: SourceRow, plane: number): Uint8Array =>
      sources[replica][plane].subarray(row * rowBytes, (row + 1) * rowBytes);
    const offsetOf = (slot: number, plane: number): number =>
      TIME_BYTES + (slot * this.#planes.length + plane) * rowBytes;

    const arrived = largest(this.runners.map(({ counters }) => counters.clocks.now));
    const messages = this.#messages.map((room, instance) => {
      const rows = instance === job.instance ? [] : (sends[instance] ?? []);
      const message = room.take(offsetOf(rows.length, 0));
      viewOf(message).setFloat64(0, arrived, true);
      for (const [slot, row] of rows.entries())
        for (const plane of this.#planes) message.set(rowOf(row, plane), offsetOf(slot, plane));
      return message;
    });
    const received = job.exchange(place, messages);

    const time = largest(received.map((message) => viewOf(message).getFloat64(0, true)));
    for (const [replica, runner] of this.runners.entries()) {
      runner.counters.waitUntil(time, step);
      if (!step || arrivals[replica].length === 0) continue;
      const planes = this.#destination.map((room) => room.take(step.toTiles[0].bytes));
      for (const { row, instance, slot } of arrivals[replica])
        for (const plane of this.#planes) {
          const at = offsetOf(slot, plane);
          const bytes =
            instance === job.instance
              ? rowOf(sends[instance][slot], plane)
              : received[instance].subarray(at, at + rowBytes);
          planes[plane].set(bytes, row * rowBytes);
        }
      this.#write(runner, step, planes);
    }
  }

  #read(replica: number, { id }: Step): Planes {
    const { linked, runtime, observer } = this.runners[replica];
    const [transfer] = linked.steps[id].fromTiles;
    const planes = this.#sources[replica].map((room) => room.take(transfer.bytes));
    runtime.transfers.read(transfer, planes[0]);
    observer?.leaving(transfer, planes[1]);
    return planes;
  }

  #write({ linked, runtime, observer }: Runner, { id }: Step, planes: Planes): void {
    const [transfer] = linked.steps[id].toTiles;
    runtime.transfers.write(transfer, planes[0]);
    observer?.arrived(transfer, planes[1]);
  }
}
