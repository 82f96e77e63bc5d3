import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import type { Command } from "commander";
import { quotedIfNeeded } from "../poprun/shell-words.js";
import { holdingSignals } from "../terminal/signals.js";
import type { Terminal } from "../terminal/terminal.js";
import { newPath } from "./arguments.js";

export function addSdkCommand(program: Command, terminal: Terminal): void {
  program
    .command("sdk")
    .description("write a folder that stands in for Graphcore's SDK, for C++ and Python programs")
    .argument("<dir>", "a folder that is new, empty, or an earlier SDK", newPath)
    .addHelpText(
      "after",
      "\nThe library is built with CXX and CXXFLAGS, or else with the system's C++ compiler.\nWith no compiler, the folder is only for Python.",
    )
    .action(async (dir: string) => {
      const { writeSdk } = await import("@emu/sdk");
      const manifest = createRequire(import.meta.url).resolve("@emu/cli/package.json");
      terminal.tell("Building the library.");
      await holdingSignals((signal) =>
        writeSdk(dir, {
          emu: join(dirname(manifest), "bin", "emu.js"),
          onWarning: (message) => terminal.tell(`Warning: ${message}`),
          signal,
        }),
      );
      terminal.tell(`Wrote the SDK. To use it: source ${quotedIfNeeded(resolve(dir, "enable.sh"))}`);
    });
}
