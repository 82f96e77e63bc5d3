// These use what is committed, as a user's clone would.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { REPOSITORY } from "@emu/testing";
import { afterAll, expect, test } from "vitest";
import { PACKAGES } from "../../src/packages.js";
import { emptyProject, makeScratch, node, run, runCommand, runReadmeExample } from "./support.js";

const scratch = makeScratch();
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test("every package installs from a git URL with pnpm", { timeout: 600_000 }, async () => {
  const project = emptyProject(scratch, "from-git");
  // pnpm builds a package from git only if it is told that it may.
  writeFileSync(
    join(project, "pnpm-workspace.yaml"),
    "dangerouslyAllowAllBuilds: true\nautoInstallPeers: false\n",
  );
  const url = `git+${pathToFileURL(REPOSITORY).href.replace(/\/$/, "")}`;
  await run(
    project,
    "pnpm",
    "add",
    "--prefer-offline",
    ...PACKAGES.map(({ name }) => `${url}#path:packages/${name}`),
  );
  await runReadmeExample(project, "popart");
  await runCommand(project);
});

test("changesets version the packages together, and all are built and published so", {
  timeout: 600_000,
}, async () => {
  const clone = join(scratch, "clone");
  await run(scratch, "git", "clone", "--quiet", REPOSITORY, clone);
  writeFileSync(
    join(clone, ".changeset", "rehearsal.md"),
    '---\n"@emu/poplar": minor\n---\n\nA rehearsal.\n',
  );
  await run(clone, "pnpm", "install", "--frozen-lockfile", "--prefer-offline");
  // This fills turbo's cache with builds of the old version.
  await run(clone, "pnpm", "build");
  await run(clone, "pnpm", "exec", "changeset", "version");
  const versionIn = (root, name) =>
    JSON.parse(readFileSync(join(root, "packages", name, "package.json"), "utf8")).version;
  const version = versionIn(clone, "poplar");
  expect(version).not.toBe(versionIn(REPOSITORY, "poplar"));
  expect(PACKAGES.map(({ name }) => versionIn(clone, name))).toEqual(PACKAGES.map(() => version));
  await run(clone, "pnpm", "build");
  const loadAll = `${PACKAGES.map(({ name }) => `import "@emu/${name}";`).join("")}
    import { RELEASE } from "@emu/poplar/internal";
    console.log(RELEASE);`;
  expect(await node(join(clone, "docs"), "--input-type=module", "-e", loadAll)).toBe(`${version}\n`);
  // --force keeps it from asking the registry which versions it has.
  const published = await run(
    clone,
    "pnpm",
    "publish",
    "--recursive",
    "--dry-run",
    "--force",
    "--no-git-checks",
    "--ignore-scripts",
  );
  for (const { name } of PACKAGES) expect(published).toContain(`+ @emu/${name}@${version}`);
});
