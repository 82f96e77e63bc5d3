import { type Command, InvalidArgumentError } from "commander";
import type { DiffOptions } from "../profiles/diff.js";
import type { Terminal } from "../terminal/terminal.js";
import { existingPath } from "./arguments.js";

function percentage(text: string): number {
  if (/^(\d+(\.\d*)?|\.\d+)%?$/.test(text)) return Number.parseFloat(text);
  throw new InvalidArgumentError("It must be a percentage, such as 5 or 2.5%.");
}

export function addDiffCommand(program: Command, terminal: Terminal): void {
  program
    .command("diff")
    .description("show what changed between two profiles, by operation")
    .argument("<before.json>", "the earlier profile", existingPath)
    .argument("<after.json>", "the later profile", existingPath)
    .option(
      "--max-regression <percent>",
      "fail if the estimated cycles or the fullest tile rise by more",
      percentage,
    )
    .option("--json", "print the changes as JSON")
    .action(async (before: string, after: string, options: DiffOptions) => {
      const { compareProfiles } = await import("../profiles/diff.js");
      await compareProfiles(before, after, options, terminal);
    });
}
