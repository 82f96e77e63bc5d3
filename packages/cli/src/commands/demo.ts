import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import type { RunOptions } from "../run/options.js";
import type { Terminal } from "../terminal/terminal.js";
import { withRunOptions } from "./run-options.js";

export function addDemoCommand(program: Command, terminal: Terminal): void {
  const command = program.command("demo").description("build and run a small model that needs no file");
  withRunOptions(command).action(async (options: RunOptions) => {
    const [{ runModel }, { buildDemo }] = await Promise.all([
      import("../run/run-model.js"),
      import("../demo/model.js"),
    ]);
    const { description, model, feeds } = buildDemo();
    const feed = () => Object.entries(feeds).map(([name, tensor]) => ({ name, tensor, source: "built in" }));
    const report =
      options.report ?? join(tmpdir(), `emu-demo-${crypto.randomUUID().slice(-12)}`, "report.html");
    await runModel({ name: description, model, feed }, { ...options, report }, terminal);
  });
}
