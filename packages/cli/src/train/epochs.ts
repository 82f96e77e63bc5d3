/** The training loop. */
import type { Literal, TrainingSession } from "@emu/popart";
import { toHostTensor, toLiteral } from "@emu/popart/internal";
import { SanitizerError } from "@emu/poplar";
import { sum } from "@emu/poplar/internal";
import { rounded } from "../terminal/format.js";
import type { Terminal } from "../terminal/terminal.js";
import type { Batches } from "./batches.js";
import { lossError } from "./divergence.js";
import type { TrainOptions } from "./options.js";
import { ProgressBar } from "./progress-bar.js";
import type { StopSignals } from "./stop-signals.js";

export interface Outcome {
  /** The mean of each whole epoch. */
  readonly losses: number[];
  readonly steps: number;
  readonly interrupted: boolean;
}

/** Where the step `count` of the whole run lies. All count from 1. */
export function placeOf(count: number, { stepsPerEpoch }: Batches): string {
  return `epoch ${Math.ceil(count / stepsPerEpoch)}, step ${((count - 1) % stepsPerEpoch) + 1} of ${stepsPerEpoch}`;
}

/** Returns the mean loss of the step's micro-batches. */
function runStep(
  session: TrainingSession,
  feeds: ReadonlyMap<string, Literal>,
  loss: string,
  place: string,
): number {
  try {
    const outputs = session.run(
      Object.fromEntries(Array.from(feeds, ([name, feed]) => [name, toHostTensor(feed)])),
    );
    const losses = toLiteral(loss, outputs[loss]).numbers();
    return sum(losses) / losses.length;
  } catch (error) {
    if (!(error instanceof SanitizerError)) throw error;
    throw new SanitizerError(
      error.findings.map((finding) => ({ ...finding, message: `In ${place}: ${finding.message}` })),
    );
  }
}

export async function runEpochs(
  session: TrainingSession,
  batches: Batches,
  options: TrainOptions,
  signals: StopSignals,
  terminal: Terminal,
): Promise<Outcome> {
  const { epochs, loss: lossId, json } = options;
  const { stepsPerEpoch } = batches;
  const losses: number[] = [];
  let steps = 0;
  for (let epoch = 1; epoch <= epochs; epoch++) {
    const label = `Epoch ${epoch}/${epochs}`;
    const bar = new ProgressBar(terminal, label, stepsPerEpoch);
    let [done, total] = [0, 0];
    for (const indices of batches.inEpoch(epoch)) {
      if (await signals.isRaised()) return { losses, steps, interrupted: true };
      const place = placeOf(++steps, batches);
      const feeds = batches.feedsOf(indices);
      const loss = runStep(session, feeds, lossId, place);
      if (!Number.isFinite(loss)) throw lossError(loss, place, feeds, indices, options);
      signals.listen();
      total += loss;
      bar.show(++done, total / done);
    }
    losses.push(total / done);
    // With --json, stdout holds nothing else.
    terminal[json ? "tell" : "print"](`${label}: loss ${rounded(total / done, 6)}`);
  }
  return { losses, steps, interrupted: false };
}
