import { Adam, DataFlow, SGD, TrainingSession } from "@emu/popart";
import { type SessionHooks, toHostTensor } from "@emu/popart/internal";
import { PoplarError } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import { FileClaims } from "../files/claims.js";
import { commandAdvice } from "../run/advice.js";
import { formatSummary } from "../run/format-summary.js";
import { engineSettingsOf, replicasOf, userOptionsOf } from "../run/session-options.js";
import { summarise } from "../run/summary.js";
import { withSession, writeProfile } from "../run/with-session.js";
import { Interruption } from "../terminal/errors.js";
import { counted } from "../terminal/format.js";
import type { Terminal } from "../terminal/terminal.js";
import { Batches } from "./batches.js";
import { checkWeights, countNonFinite } from "./divergence.js";
import { placeOf, runEpochs } from "./epochs.js";
import { LEARNING_RATES, type TrainOptions } from "./options.js";
import { readSamples, type Samples } from "./read-samples.js";
import { StopSignals } from "./stop-signals.js";
import { batchFactors, resultRows, stepRows, type TrainSummary } from "./summary.js";

const MOMENTA = { sgd: 0, adam: 0.9 };

function hyperparametersOf({ optimizer: name, lr, momentum }: TrainOptions): TrainSummary["optimizer"] {
  return { name, learningRate: lr ?? LEARNING_RATES[name], momentum: momentum ?? MOMENTA[name] };
}

function optimizerOf(options: TrainOptions): SGD | Adam {
  const { name, learningRate: defaultLearningRate, momentum } = hyperparametersOf(options);
  if (name === "adam") return new Adam({ defaultLearningRate, defaultBeta1: momentum });
  // Only a const momentum of 0 spares the tiles a velocity.
  return new SGD({ defaultLearningRate, defaultMomentum: [momentum, momentum === 0] });
}

function hooksOf(options: TrainOptions): SessionHooks {
  const recomputes = (options.option?.get("autoRecomputation") ?? "None") !== "None";
  return {
    advise: (remedies) => [
      !recomputes && "Keep less for the backward pass: --option autoRecomputation=Standard",
      // There is no --fp16 to suggest: a checkpoint is the model's own file.
      ...commandAdvice({ ...remedies, hasFloats: false }, options, options.dim ?? new Map()),
    ],
  };
}

function batchesOf(samples: Samples, options: TrainOptions, terminal: Terminal): Batches {
  const factor = Number(userOptionsOf(options).accumulationFactor ?? 1);
  const batches = new Batches(
    samples,
    factor,
    replicasOf(options),
    options.shuffle ? engineSettingsOf(options)["prng.seed"] : undefined,
  );
  const batch = `batch of ${batchFactors(batches)}${samples.batchSize}`;
  if (batches.stepsPerEpoch === 0)
    throw new PoplarError(
      "too-few-samples",
      `${show(options.data)} has ${counted(samples.count, "sample")}, which is less than one ${batch}. Give more data, or use a smaller batch.`,
    );
  if (batches.leftOut > 0)
    terminal.tell(
      `note: The last batch is partial, and is left out of each epoch: ${counted(batches.leftOut, "sample")}, for a ${batch}.`,
    );
  return batches;
}

async function train(
  session: TrainingSession,
  model: string,
  options: TrainOptions,
  signals: StopSignals,
  terminal: Terminal,
): Promise<void> {
  const nonFinite = countNonFinite(session);
  if (nonFinite.size === 0)
    throw new PoplarError(
      "no-gradient",
      "The model has no weights to train. Export them as floating-point initializers, not as inputs or Constant nodes.",
    );
  const samples = await readSamples(session.inputs, options, terminal);
  const batches = batchesOf(samples, options, terminal);
  const outcome = await runEpochs(session, batches, options, signals, terminal);
  const place = placeOf(outcome.steps, batches);
  checkWeights(session, nonFinite, place, options);
  terminal.progress("Saving");
  session.modelToHost(options.save);

  const profile = session.getProfile();
  await writeProfile(model, profile, options);
  const { summariseTraining } = await import("@emu/report");
  const source = `from ${options.data}`;
  const feeds = Array.from(samples.arrays, ([name, array]) => ({
    name,
    tensor: toHostTensor(array),
    source,
  }));
  const summary: TrainSummary = {
    ...summarise(model, feeds, profile, options),
    ...outcome,
    optimizer: hyperparametersOf(options),
    batchSize: samples.batchSize,
    accumulationFactor: batches.accumulationFactor,
    replicas: batches.replicas,
    saved: options.save,
    step: summariseTraining(profile) as TrainSummary["step"],
  };
  terminal.print(
    options.json
      ? JSON.stringify(summary, null, 2)
      : formatSummary(summary, resultRows(summary), stepRows(summary.step)),
  );
  if (outcome.interrupted)
    throw new Interruption(
      `Interrupted after ${place}. What has been learnt is saved in ${JSON.stringify(options.save)}: train that to go on.`,
    );
}

/** Trains a model, saves it, writes the other files that were asked for, and prints the summary. */
export async function trainModel(model: string, options: TrainOptions, terminal: Terminal): Promise<void> {
  const claims = new FileClaims(terminal);
  claims.reads("the model", model, "--save");
  claims.reads("--data", options.data);
  claims.writes("--save", options.save);
  const { loss, dim: dims } = options;
  const signals = new StopSignals();
  try {
    await withSession({ name: model, model, dims }, options, terminal, {
      claims,
      hooks: hooksOf(options),
      open: (shared) =>
        new TrainingSession({
          ...shared,
          loss,
          optimizer: optimizerOf(options),
          dataFlow: new DataFlow(1, [loss]),
        }),
      use: (session) => train(session, model, options, signals, terminal),
    });
  } finally {
    signals.close();
  }
}
