import { type Command, Option } from "commander";
import type { Terminal } from "../terminal/terminal.js";
import { LEARNING_RATES, type TrainOptions } from "../train/options.js";
import { existingPath, integerFrom, newPath, numberIn } from "./arguments.js";
import { dimOption, withSessionOptions } from "./run-options.js";

export function addTrainCommand(program: Command, terminal: Terminal): void {
  const command = program
    .command("train")
    .summary("train an ONNX model on an emulated IPU")
    .description(
      "Trains an ONNX model on an emulated IPU, prints each epoch's mean loss, and saves the model with the " +
        "optimiser's state, so that training it again resumes. The batch size is the model's, or --dim's where " +
        "it is symbolic. Ctrl-C saves what has been learnt.",
    )
    .argument("<model.onnx>", "the model, or a checkpoint", existingPath)
    .requiredOption(
      "--data <file.npz>",
      "an array for each input, with samples along its first dimension",
      existingPath,
    )
    .requiredOption("--loss <name>", "the tensor to minimise, which has one element")
    .requiredOption(
      "--save <file.onnx>",
      "where the trained model goes; it may be the model's own path",
      newPath,
    )
    .addOption(
      new Option("--optimizer <name>", "the optimiser").choices(Object.keys(LEARNING_RATES)).default("sgd"),
    )
    .option(
      "--lr <x>",
      `the learning rate (default: ${LEARNING_RATES.sgd} for sgd, ${LEARNING_RATES.adam} for adam)`,
      numberIn("above 0", (value) => value > 0),
    )
    .option(
      "--momentum <x>",
      "sgd's momentum (default: 0), or adam's beta1 (default: 0.9)",
      numberIn("of at least 0, and below 1", (value) => value >= 0 && value < 1),
    )
    .option("--epochs <n>", "passes over the data", integerFrom(1), 1)
    .option("--shuffle", "take the samples in another order in each epoch; --option prng.seed=N seeds it")
    .addOption(dimOption());
  withSessionOptions(command).action(async (model: string, options: TrainOptions) => {
    terminal.progress("Loading the model");
    const { trainModel } = await import("../train/train-model.js");
    await trainModel(model, options, terminal);
  });
}
