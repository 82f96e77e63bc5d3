import { setImmediate } from "node:timers/promises";
import type { Tensors } from "@emu/conformance";
import type { Profile } from "@emu/poplar";
import type { Benchmark, Runner, Side } from "./benchmark.js";

/** The fastest run of each side, and the tiles of the first side's heaviest compute set. */
export interface Warm {
  runMs: number[];
  tiles?: number;
  /** Of each side, where all do their work in other processes. */
  peakBytes?: number[];
  /** Estimated, where all sides are emulated. */
  cycles?: number[];
}

/** What a new process takes to import a side, load the work and do it once. */
export interface Cold {
  firstMs: number;
  peakBytes: number;
}

const MIN_ROUNDS = 3;
/** A side's threads spin for a while after its turn, and take a core from the next side's first runs. */
const TURN_MS = 200;

/** An engine has settled once it has run for `least`, and has compiled nothing for `quiet`. */
const SETTLE_MS = { least: 2000, quiet: 1500, most: 300_000 };

async function settle(runner: Runner): Promise<void> {
  const { isCompilingKernels } = await import("@emu/poplar/internal");
  const start = performance.now();
  for (let now = start, end = start + SETTLE_MS.least; now < end; ) {
    await runner.run();
    await setImmediate();
    now = performance.now();
    if (runner.isCompiling?.() ?? isCompilingKernels()) end = Math.max(end, now + SETTLE_MS.quiet);
    if (now > start + SETTLE_MS.most) throw new Error("the emulator never stopped compiling kernels");
  }
}

/** How many tiles work in the compute set that costs the most cycles, summed over tiles. */
async function heaviestTiles({ phases, memory }: Profile): Promise<number> {
  const { expandSeries } = await import("@emu/poplar");
  let heaviest = { cycles: 0, tiles: 0 };
  for (const phase of phases) {
    if (phase.kind !== "compute") continue;
    const working = expandSeries(phase.cyclesByTile, memory.byTile.length).filter((cycles) => cycles > 0);
    const cycles = working.reduce((a, b) => a + b, 0);
    if (cycles > heaviest.cycles) heaviest = { cycles, tiles: working.length };
  }
  return heaviest.tiles;
}

/** Checks that the sides agree, then times them in turns, so that a busy machine slows them alike. */
export async function measureWarm<Data>(
  { sides, tolerance }: Benchmark<Data>,
  data: Data,
  threads: number,
  seconds: number,
): Promise<Warm> {
  const { firstDifference } = await import("@emu/conformance");
  const runners: Runner[] = [];
  try {
    const outputs: Tensors[] = [];
    for (const side of sides) {
      const runner = await side.open(data, threads);
      runners.push(runner);
      const result = await runner.run();
      outputs.push(runner.outputs?.() ?? (result as Tensors));
    }
    for (let i = 1; i < sides.length; i++) {
      const difference = firstDifference(outputs[0], outputs[i], tolerance);
      if (difference) throw new Error(`${sides[0].label} disagrees with ${sides[i].label}: ${difference}`);
    }
    for (const runner of runners) if (runner.isTiered) await settle(runner);
    const runMs = sides.map(() => Infinity);
    const deadline = performance.now() + seconds * 1000;
    for (let round = 0; round < MIN_ROUNDS || performance.now() < deadline; round++) {
      for (const [i, runner] of runners.entries()) {
        const turnEnd = performance.now() + TURN_MS;
        for (let start = performance.now(); start < turnEnd; start = performance.now()) {
          await runner.run();
          runMs[i] = Math.min(runMs[i], performance.now() - start);
        }
      }
    }
    const profile = runners[0].profile?.();
    const peaks = runners.flatMap((runner) => runner.peakBytes?.() ?? []);
    const cycles = runners.flatMap((runner) => runner.cycles?.() ?? []);
    return {
      runMs,
      cycles: cycles.length === sides.length ? cycles : undefined,
      tiles: profile && (await heaviestTiles(profile)),
      peakBytes: peaks.length === sides.length ? peaks : undefined,
    };
  } finally {
    for (const runner of runners) await runner.dispose?.();
  }
}

/** Means something only as the first work of a process. */
export async function measureCold<Data>(side: Side<Data>, read: () => Data, threads: number): Promise<Cold> {
  const start = performance.now();
  const runner = await side.open(read(), threads);
  await runner.run();
  const cold = {
    firstMs: performance.now() - start,
    peakBytes: runner.peakBytes?.() ?? process.resourceUsage().maxRSS * 1024,
  };
  await runner.dispose?.();
  return cold;
}
