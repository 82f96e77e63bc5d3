import { type Command, InvalidArgumentError, Option } from "commander";
import { hostList } from "../poprun/hosts.js";
import type { PoprunOptions } from "../poprun/options.js";
import { wordList } from "../poprun/shell-words.js";
import type { Terminal } from "../terminal/terminal.js";
import { integerFrom, newPath } from "./arguments.js";

const YES = /^(?:1|yes|true|on)$/i;
const NO = /^(?:0|no|false|off)$/i;

/** These are about a Pod's hardware, or about what is done here anyway. */
const IGNORED_SWITCHES = [
  "offline-mode",
  "numa-aware",
  "update-partition",
  "reset-partition",
  "remove-partition",
  "export-poplar-env",
  "export-python-env",
];
const IGNORED_VALUES = ["num-ilds", "process-placement", "sync-type", "ipu-link-routing-type"];

function yesOrNo(text: string): boolean {
  if (YES.test(text) || NO.test(text)) return YES.test(text);
  throw new InvalidArgumentError("It must be yes or no.");
}

function count(text: string): number {
  if (/^\d{1,9}$/.test(text) && Number(text) >= 1) return Number(text);
  throw new InvalidArgumentError("It must be an integer from 1 to 999999999.");
}

function instanceList(text: string, earlier: number[] = []): number[] {
  return [...earlier, ...text.split(",").map(integerFrom(0))];
}

/**
 * The arguments of `emu poprun`, with `--` before the program: commander would take its options for ours. A switch has
 * a value only if that is a yes or a no, and the `--vipu-` options are dropped.
 */
export function markProgram(program: Command, [name, ...given]: readonly string[]): string[] {
  const options = program.commands.find((command) => command.name() === name)?.options ?? [];
  const own = [name];
  while (/^-./.test(given[0] ?? "")) {
    const word = given.shift() as string;
    if (word === "--") break;
    const option = options.find(({ long, short }) => word === long || word === short);
    const next = given[0] ?? "";
    if (word.startsWith("--vipu-")) given.splice(0, word.includes("=") ? 0 : 1);
    else if (option?.optional) own.push(`${word}=${YES.test(next) || NO.test(next) ? given.shift() : "yes"}`);
    else if (option?.required && given.length > 0) own.push(`${option.long}=${given.shift()}`);
    else own.push(/^--v+$/.test(word) ? "-v" : word);
  }
  return given.length > 0 ? [...own, "--", ...given] : own;
}

export function addPoprunCommand(program: Command, terminal: Terminal): void {
  const command = program
    .command("poprun")
    .description("run a program's replicas in several processes, through Open MPI")
    .argument("<program>", "an executable, or a script for this Node")
    .argument("[args...]", "the program's own arguments")
    .option("--num-replicas <n>", "replicas in all", count, 1)
    .option("--num-instances <n>", "processes, among which the replicas divide evenly", count, 1)
    .option("--ipus-per-replica <n>", "IPUs in each replica", count, 1)
    .option("-H, --host <a,b>", "hosts, among which the instances divide evenly", hostList)
    .option("--only-output-from-instance <i,j>", "hide what the other instances write", instanceList)
    .option("--tag-output [yes|no]", "start each line with its instance (default: yes)", yesOrNo)
    .option("--print-topology [yes|no]", "list each instance's host and replicas", yesOrNo)
    .option("--executable-cache-path <dir>", "where to keep compiled models and kernels", newPath)
    .option("--mpi-global-args <words>", "more options for mpirun", wordList)
    .option("--mpi-local-args <words>", "more options for each instance, such as -x NAME=VALUE", wordList)
    .option("-v, --verbose", "print the command that is run, and all that mpirun says")
    .addHelpText(
      "after",
      "\nPopRun's options for a Pod's hardware, such as --vipu-partition and --offline-mode, are accepted and ignored.",
    )
    .action(async (file: string, args: string[], options: PoprunOptions) => {
      const { runJob } = await import("../poprun/run-job.js");
      await runJob(terminal, file, args, options);
    });
  for (const name of IGNORED_SWITCHES)
    command.addOption(new Option(`--${name} [yes|no]`).argParser(yesOrNo).hideHelp());
  for (const name of IGNORED_VALUES) command.addOption(new Option(`--${name} <value>`).hideHelp());
}
