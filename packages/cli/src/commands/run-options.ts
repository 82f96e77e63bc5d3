import { FINDING_CODES } from "@emu/poplar/internal";
import { type Command, Option } from "commander";
import { assignments, integerFrom, listOf, newPath, optionValue, repeated } from "./arguments.js";

export function dimOption(): Option {
  return new Option("--dim <name=n>", "the size of a symbolic dimension; repeat it for others").argParser(
    assignments(integerFrom(0)),
  );
}

/** Adds the options of the commands that run a model once. */
export function withRunOptions(command: Command): Command {
  return withSessionOptions(
    command
      .option("--outputs <dir>", "write one .npy file for each output", newPath)
      .option("--fp16", "convert a float32 model to float16")
      .option("--anchor <name>", "also return this inner tensor; repeat it for others", repeated),
  );
}

/** Adds the options for the target, checks and reports. */
export function withSessionOptions(command: Command): Command {
  return command
    .addOption(
      new Option("--target <arch>", "the kind of IPU").choices(["ipu1", "ipu2", "ipu21"]).default("ipu2"),
    )
    .option("--ipus <n>", "spread the model, or each of its replicas, over this many IPUs", integerFrom(1), 1)
    .option("--tiles <n>", "tiles of each IPU (default: all)", integerFrom(1))
    .option("--threads <n>", "host threads (default: as many as help)", integerFrom(1))
    .addOption(
      new Option("--partials <type>", "the type in which products of halves are summed").choices([
        "half",
        "float",
      ]),
    )
    .option(
      "--option <key=value>",
      "an engine's or a session's option, as JSON if it is nested; repeat it for others",
      assignments(optionValue),
    )
    .option("--no-cache", "compile the model afresh, and do not keep the result")
    .option("--check", "run under the sanitizer")
    .option("--check-floats", "likewise, and stop at the first NaN, infinity or half overflow")
    .addOption(
      new Option(
        "--tolerate <findings>",
        "run under the sanitizer, but only warn of these kinds, with commas between",
      )
        .argParser(listOf(FINDING_CODES))
        .implies({ check: true }),
    )
    .option("--profile <file.json>", "write the profile, even of a model that does not fit", newPath)
    .option("--report <file.html>", "write the profile as a page, likewise", newPath)
    .option("--trace <file.json>", "write the profile as a trace that Perfetto opens, likewise", newPath)
    .option("--json", "print the summary as JSON");
}
