import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { runCli } from "../src/index.js";

/** Runs the command in this process. */
export async function emu(args: string[], isTTY = false) {
  const written = { stdout: "", stderr: "" };
  const sink = (name: keyof typeof written) => ({ isTTY, write: (text: string) => (written[name] += text) });
  const status = await runCli(args, { stdout: sink("stdout"), stderr: sink("stderr") });
  return { status, ...written };
}

/** Runs the built command, as a user's shell does. */
export function spawnEmu(args: string[], cwd?: string) {
  const program = fileURLToPath(new URL("../bin/emu.js", import.meta.url));
  const { status, stdout, stderr } = spawnSync(process.execPath, [program, ...args], {
    cwd,
    encoding: "utf8",
  });
  return { status, stdout, stderr };
}

/** Writes files into a folder that lasts for one test. Returns a function that gives paths in it. */
export function folderOf(files: Record<string, string | Uint8Array>) {
  const folder = mkdtempSync(join(tmpdir(), "emu-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, data] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), data);
  }
  return (name = "") => join(folder, name);
}
