/** What moving data costs. */
import { largest } from "../../base/arithmetic.js";
import { TRAFFIC, type Traffic } from "../../compiled/traffic.js";
import type { Machine } from "../../target/architectures.js";

/** Setting up one message, on the tile at either end. */
const CYCLES_PER_MESSAGE = 2;
/** From the first send to the first byte's arrival. Fitted: see docs/cycle-estimates.md. */
const EXCHANGE_LATENCY = 100;
/** Launching six workers on a tile's own copies, and waiting for them. */
const LOCAL_COPY_OVERHEAD = 288;
/** An IPU-Link carries 512 Gbit/s each way, which all of an IPU's tiles share. */
const LINK_BYTES_PER_SECOND = 64e9;
const HOST_BYTES_PER_SECOND = 8e9;

export function syncCycles(machine: Machine, global: boolean): number {
  return machine.minIPUSyncDelay + machine.relativeSyncDelay + (global ? machine.globalSyncCycles : 0);
}

/** For each row of `traffic`, the cycles that its tile spends on the exchange within its IPU. */
export function exchangeCyclesByTile(machine: Machine, { rows }: Traffic): Float64Array {
  const cycles = new Float64Array(rows.length / TRAFFIC.words);
  for (let i = 0; i < cycles.length; i++) {
    const row = i * TRAFFIC.words;
    const sending =
      rows[row + TRAFFIC.driven] / machine.exchangeBytesPerCycle +
      rows[row + TRAFFIC.sends] * CYCLES_PER_MESSAGE;
    // Two tiles that receive the same bytes pool their bus, and get them twice as fast.
    const receiving =
      (rows[row + TRAFFIC.received] - rows[row + TRAFFIC.paired] / 2) / machine.exchangeBytesPerCycle +
      rows[row + TRAFFIC.receives] * CYCLES_PER_MESSAGE;
    const copying = rows[row + TRAFFIC.local] / machine.memcpyBytesPerCycle;
    const remote = Math.max(sending, receiving);
    cycles[i] = Math.ceil(
      (remote > 0 ? EXCHANGE_LATENCY + remote : 0) + (copying > 0 ? LOCAL_COPY_OVERHEAD + copying : 0),
    );
  }
  return cycles;
}

/** The cycles that the busiest IPU's links need. */
export function linkCycles(machine: Machine, { rows }: Traffic): number {
  const bytes = new Float64Array(machine.numIPUs * 2);
  for (let row = 0; row < rows.length; row += TRAFFIC.words) {
    const ipu = Math.floor(rows[row + TRAFFIC.tile] / machine.tilesPerIPU);
    bytes[2 * ipu] += rows[row + TRAFFIC.linkSent];
    bytes[2 * ipu + 1] += rows[row + TRAFFIC.linkReceived];
  }
  return Math.ceil((largest(bytes) * machine.clockHz) / LINK_BYTES_PER_SECOND);
}

export function hostCycles(machine: Machine, bytes: number): number {
  return Math.ceil((bytes * machine.clockHz) / HOST_BYTES_PER_SECOND);
}
