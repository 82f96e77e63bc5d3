/** What moving data costs. */
import { largest } from "../../base/arithmetic.js";
import { TRAFFIC, type Traffic } from "../../compiled/traffic.js";
import type { Machine } from "../../target/architectures.js";
import { ExchangeEstimate } from "./exchange-estimate.js";

/** An IPU-Link carries 512 Gbit/s each way, which all of an IPU's tiles share. */
const LINK_BYTES_PER_SECOND = 64e9;
const HOST_BYTES_PER_SECOND = 8e9;

/** For each row of `traffic`, the cycles that its tile spends on the exchange within its IPU. */
export function exchangeCyclesByTile(machine: Machine, { rows }: Traffic): Float64Array {
  const estimate = new ExchangeEstimate(machine);
  const cycles = new Float64Array(rows.length / TRAFFIC.words);
  for (let i = 0; i < cycles.length; i++) {
    const row = i * TRAFFIC.words;
    const sending = estimate.transferCycles(rows[row + TRAFFIC.driven], rows[row + TRAFFIC.sends]);
    const receiving = estimate.transferCycles(
      rows[row + TRAFFIC.received],
      rows[row + TRAFFIC.receives],
      rows[row + TRAFFIC.paired],
    );
    cycles[i] = estimate.tileCycles(Math.max(sending, receiving), rows[row + TRAFFIC.local]);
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
