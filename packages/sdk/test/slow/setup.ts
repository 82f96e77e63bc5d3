// Writes one SDK for every test file of this folder. Its path has what shells and compilers trip over.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { writeSdk } from "../../dist/index.js";

export default async function setup({ provide }) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "emu sdk's é $x ")));
  process.env.CXXFLAGS = "-Wall -Wextra -Werror";
  try {
    // turbo.json has the command built first.
    await writeSdk(join(root, "sdk"), { emu: join(import.meta.dirname, "../../../cli/bin/emu.js") });
    provide("root", root);
  } catch (error) {
    rmSync(root, { recursive: true });
    throw error;
  }
  delete process.env.CXXFLAGS;
  return () => rmSync(root, { recursive: true });
}
