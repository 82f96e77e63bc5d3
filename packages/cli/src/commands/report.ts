import type { Command } from "commander";
import type { ReportOptions } from "../profiles/report.js";
import type { Terminal } from "../terminal/terminal.js";
import { existingPath, newPath } from "./arguments.js";

export function addReportCommand(program: Command, terminal: Terminal): void {
  program
    .command("report")
    .description("turn a profile into an HTML page or a Perfetto trace")
    .argument("<profile.json>", "the profile", existingPath)
    .option("--html <file>", "write the page (with neither option: beside the profile)", newPath)
    .option("--trace <file>", "write a trace that Perfetto opens", newPath)
    .action(async (path: string, options: ReportOptions) => {
      const { writeReport } = await import("../profiles/report.js");
      await writeReport(path, options, terminal);
    });
}
