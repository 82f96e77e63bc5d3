import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { addDemoCommand } from "./commands/demo.js";
import { addDiffCommand } from "./commands/diff.js";
import { addPopcCommand, popcVersion } from "./commands/popc.js";
import { addPoprunCommand, markProgram } from "./commands/poprun.js";
import { addReportCommand } from "./commands/report.js";
import { addRunCommand } from "./commands/run.js";
import { addSdkCommand } from "./commands/sdk.js";
import { addTrainCommand } from "./commands/train.js";
import { EXIT_WRONG_CALL, reportError } from "./terminal/errors.js";
import { type Streams, Terminal } from "./terminal/terminal.js";

/** Each declares its arguments, and imports its work only once it runs. */
const COMMANDS = [
  addRunCommand,
  addTrainCommand,
  addReportCommand,
  addDiffCommand,
  addPopcCommand,
  addPoprunCommand,
  addSdkCommand,
  addDemoCommand,
];

/** Runs the `emu` command with these arguments, and returns its exit status. */
export async function runCli(args: readonly string[], streams: Streams = process): Promise<number> {
  const terminal = new Terminal(streams);
  const { name, version } = createRequire(import.meta.url)("@emu/cli/package.json");
  const program = new Command("emu")
    .description("An emulator of the IPU and its Poplar stack.")
    .version(args[0] === "popc" ? popcVersion() : version)
    // The command's bundle has its own copy of the libraries, so the check goes first, to name this package.
    .hook("preAction", async () => (await import("@emu/poplar/internal")).checkRelease(name, version))
    .exitOverride()
    .showHelpAfterError("Add --help to see how it is used.")
    .configureOutput({
      writeOut: (text) => terminal.print(text.trimEnd()),
      writeErr: (text) => terminal.tell(text.trimEnd()),
      outputError: (text, write) => write(text.replace(/^error:/, "error [usage]:")),
    });
  for (const addCommand of COMMANDS) addCommand(program, terminal);
  try {
    await program.parseAsync(args[0] === "poprun" ? markProgram(program, args) : args, { from: "user" });
    return 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_WRONG_CALL;
    return reportError(terminal, error);
  }
}
