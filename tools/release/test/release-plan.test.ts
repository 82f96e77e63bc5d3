// Runs `changeset version` on a copy of the manifests. test/installs builds and publishes what comes of it.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { REPOSITORY } from "@emu/testing";
import { expect, onTestFinished, test } from "vitest";
import { PACKAGES } from "../src/packages.js";

const manifestsIn = (root) =>
  PACKAGES.map(({ name }) => JSON.parse(readFileSync(join(root, "packages", name, "package.json"), "utf8")));

/** Packages of different versions refuse each other, so a peer's range is the one version. */
function expectAllAt(root, version) {
  for (const { name, version: own, peerDependencies = {} } of manifestsIn(root))
    expect(new Set([own, ...Object.values(peerDependencies)]), name).toEqual(new Set([version]));
}

test("two minor releases and a patch each move every package and every peer by that step", () => {
  const copy = mkdtempSync(join(tmpdir(), "emu-plan-"));
  onTestFinished(() => rmSync(copy, { recursive: true }));
  const manifests = PACKAGES.map(({ name }) => `packages/${name}/package.json`);
  for (const path of [".changeset", "package.json", "pnpm-workspace.yaml", ...manifests])
    cpSync(join(REPOSITORY, path), join(copy, path), { recursive: true });
  symlinkSync(join(REPOSITORY, "node_modules"), join(copy, "node_modules"), "junction");
  // With a changelog, changesets would ask git for the commit of each changeset. Formatting is slow too.
  const config = join(copy, ".changeset/config.json");
  writeFileSync(
    config,
    JSON.stringify({ ...JSON.parse(readFileSync(config, "utf8")), changelog: false, prettier: false }),
  );

  const [{ version: today }] = manifestsIn(copy);
  expectAllAt(copy, today);
  const [major, minor] = today.split(".").map(Number);
  for (const [name, step, version] of [
    ["poplar", "minor", `${major}.${minor + 1}.0`],
    ["gcl", "minor", `${major}.${minor + 2}.0`],
    ["popops", "patch", `${major}.${minor + 2}.1`],
  ]) {
    writeFileSync(join(copy, ".changeset/step.md"), `---\n"@emu/${name}": ${step}\n---\n\nA step.\n`);
    execFileSync(process.execPath, ["node_modules/@changesets/cli/bin.js", "version"], { cwd: copy });
    expectAllAt(copy, version);
  }
});
