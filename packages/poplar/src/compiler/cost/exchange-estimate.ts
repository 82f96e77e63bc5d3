/** What an exchange within an IPU costs. The compiler and every library's planner ask here, so they agree. */
import type { Machine } from "../../target/architectures.js";
import type { Target } from "../../target/target.js";

/** Setting up one message, on the tile at either end. */
const CYCLES_PER_MESSAGE = 2;
/** From the first send to the first byte's arrival. Fitted: see docs/cycle-estimates.md. */
const EXCHANGE_LATENCY = 100;
/** Launching six workers on a tile's own copies, and waiting for them. */
const LOCAL_COPY_OVERHEAD = 288;

export function syncCycles(machine: Machine, global: boolean): number {
  return machine.minIPUSyncDelay + machine.relativeSyncDelay + (global ? machine.globalSyncCycles : 0);
}

export class ExchangeEstimate {
  /** What one more step costs before any byte moves: a sync, the latency, and launching the tiles' own copies. */
  readonly stepCycles: number;
  readonly #bytesPerCycle: number;
  readonly #copyBytesPerCycle: number;

  constructor(machine: Machine) {
    this.stepCycles = syncCycles(machine, false) + EXCHANGE_LATENCY + LOCAL_COPY_OVERHEAD;
    this.#bytesPerCycle = machine.exchangeBytesPerCycle;
    this.#copyBytesPerCycle = machine.memcpyBytesPerCycle;
  }

  static of(target: Target): ExchangeEstimate {
    return new ExchangeEstimate(target.machine);
  }

  /**
   * Cycles for a tile to send, or to receive, `bytes` in so many messages. A run of consecutive bytes is a message.
   * Two tiles that both receive some of the bytes pool their bus, and get those `paired` bytes twice as fast.
   */
  transferCycles(bytes: number, messages = 0, paired = 0): number {
    return (bytes - paired / 2) / this.#bytesPerCycle + messages * CYCLES_PER_MESSAGE;
  }

  /** A tile's whole part in an exchange, given its `transferCycles` and the bytes that it copies within itself. */
  tileCycles(transferCycles: number, localBytes: number): number {
    const remote = transferCycles > 0 ? EXCHANGE_LATENCY + transferCycles : 0;
    return Math.ceil(
      remote + (localBytes > 0 ? LOCAL_COPY_OVERHEAD + localBytes / this.#copyBytesPerCycle : 0),
    );
  }
}
