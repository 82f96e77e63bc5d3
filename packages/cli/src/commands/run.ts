import { type Command, Option } from "commander";
import type { FeedOptions } from "../run/feeds.js";
import type { RunOptions } from "../run/options.js";
import type { Terminal } from "../terminal/terminal.js";
import { assignments, existingPath, integerFrom, nonNegative } from "./arguments.js";
import { dimOption, withRunOptions } from "./run-options.js";

export function addRunCommand(program: Command, terminal: Terminal): void {
  const command = program
    .command("run")
    .summary("run an ONNX model on an emulated IPU")
    .description(
      "Runs an ONNX model on an emulated IPU, and prints its outputs, memory and estimated cycles. Tensor " +
        "files are .npy, .npz, .pb or .json. An input with no file gets seeded random values.",
    )
    .argument("<model.onnx>", "the model", existingPath)
    .option(
      "--inputs <dir|file.npz>",
      "files or arrays named after the inputs, or input_0.pb…; or a .json object of arrays",
      existingPath,
    )
    .option("--input <name=file>", "one input's file; repeat it for others", assignments(existingPath))
    .addOption(dimOption())
    .option(
      "--batches-per-step <n>",
      "run this many batches, as a pipeline needs (default: 1)",
      integerFrom(1),
    )
    .option("--compare", "hold the outputs to the output_N files beside the inputs")
    .addOption(
      new Option(
        "--tolerance <x>",
        "likewise, allowing this part of an output's largest value (default: 0.001, or 0.01 with halves)",
      )
        .argParser(nonNegative)
        .implies({ compare: true }),
    );
  withRunOptions(command).action(async (model: string, options: RunOptions & FeedOptions) => {
    terminal.progress("Loading the model");
    const [{ runModel }, { foldersOf, gatherFeeds }] = await Promise.all([
      import("../run/run-model.js"),
      import("../run/feeds.js"),
    ]);
    await runModel(
      {
        name: model,
        model,
        dims: options.dim,
        feed: (inputs, claims) => gatherFeeds(inputs, options, claims, terminal),
        folders: (feeds) => foldersOf(feeds, options),
      },
      options,
      terminal,
    );
  });
}
