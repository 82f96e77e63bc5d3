import type { Tensors } from "@emu/conformance";
import type { Benchmark, Runner, Side } from "./benchmark.js";

/** The fastest run of each side, and the tiles of the first side's heaviest compute set. */
export interface Warm {
  runMs: number[];
  tiles?: number;
}

/** What a new process takes to import a side, load the work and do it once. */
export interface Cold {
  firstMs: number;
  peakBytes: number;
}

const MIN_ROUNDS = 3;

function heaviestTiles(runner: Runner): number | undefined {
  return runner.profile?.().tilesUsed;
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
    const runMs = sides.map(() => Infinity);
    const deadline = performance.now() + seconds * 1000;
    for (let round = 0; round < MIN_ROUNDS || performance.now() < deadline; round++) {
      for (const [i, runner] of runners.entries()) {
        const start = performance.now();
        await runner.run();
        runMs[i] = Math.min(runMs[i], performance.now() - start);
      }
    }
    return { runMs, tiles: heaviestTiles(runners[0]) };
  } finally {
    for (const runner of runners) await runner.dispose?.();
  }
}

/** Means something only as the first work of a process. */
export async function measureCold<Data>(side: Side<Data>, read: () => Data, threads: number): Promise<Cold> {
  const start = performance.now();
  const runner = await side.open(read(), threads);
  await runner.run();
  const cold = { firstMs: performance.now() - start, peakBytes: process.resourceUsage().maxRSS * 1024 };
  await runner.dispose?.();
  return cold;
}
