// Rehearses the next release in a clone of what is committed: it is versioned, installed from git, and published dry.
// The steps share one turbo cache, so each package is built once. They depend on their order.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { REPOSITORY } from "@emu/testing";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { LOWEST_FIRST, PACKAGES } from "../../src/packages.js";
import {
  checkReadmeExample,
  emptyProject,
  installedIn,
  makeScratch,
  node,
  run,
  runCommand,
  runReadmeExample,
  shell,
  stepsOfManual,
} from "./support.js";

vi.setConfig({ testTimeout: 600_000, hookTimeout: 600_000 });

const scratch = makeScratch();
const clone = join(scratch, "clone");
const CACHE = `export TURBO_CACHE_DIR='${join(scratch, "turbo")}'\n`;
const inClone = (script) => shell(clone, CACHE + script);
const versionIn = (root, name) =>
  JSON.parse(readFileSync(join(root, "packages", name, "package.json"), "utf8")).version;
const [major, minor] = versionIn(REPOSITORY, "poplar").split(".").map(Number);
const NEXT = `${major}.${minor + 1}.0`;

async function buildHashes() {
  const plan = await inClone('node_modules/.bin/turbo run build --filter="./packages/*" --dry=json');
  return JSON.parse(plan).tasks.map(({ hash }) => hash);
}

let oldHashes = [];

beforeAll(async () => {
  // Shallow, as in the workflow. pnpm then has little to copy for each package.
  await run(scratch, "git", "clone", "--quiet", "--depth=1", pathToFileURL(REPOSITORY).href, clone);
  await inClone("pnpm install --frozen-lockfile");
  oldHashes = await buildHashes();
  writeFileSync(join(clone, ".changeset/rehearsal.md"), '---\n"@emu/poplar": minor\n---\n\nA rehearsal.\n');
  await inClone(`
    node_modules/.bin/changeset version
    git add --all
    git -c user.name=test -c user.email= -c commit.gpgsign=false commit --quiet --message "Version Packages"`);
});

afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test("changesets give every package the next minor version, with a changelog", () => {
  for (const { name } of PACKAGES) {
    expect(versionIn(clone, name), name).toBe(NEXT);
    expect(readFileSync(join(clone, "packages", name, "CHANGELOG.md"), "utf8")).toContain(`## ${NEXT}`);
  }
});

test("the new version keeps to the lockfile and the format, and takes no old build from turbo", async () => {
  await inClone("pnpm install --frozen-lockfile && pnpm lint packages/*/package.json");
  const hashes = await buildHashes();
  expect(hashes.length).toBeGreaterThanOrEqual(PACKAGES.length);
  expect(hashes.filter((hash) => oldHashes.includes(hash))).toEqual([]);
});

// poputil's clone finds nothing in the cache, so it also shows that a package builds the layers below it.
const ORDER = [...new Set(["poputil", ...LOWEST_FIRST])];

test.each(ORDER)(
  "%s installs from a git URL by the manual's steps, and runs its README's example",
  async (name) => {
    const names = [...PACKAGES.find((own) => own.name === name).layers, name];
    const project = emptyProject(scratch, name);
    const values = { url: pathToFileURL(clone).href, names: `(${names.join(" ")})` };
    // npx takes a second to find pnpm, which one project is enough to show.
    const shortcut = name === ORDER[0] ? "" : 'npx() { shift 2; pnpm "$@"; }\n';
    await shell(project, CACHE + shortcut + stepsOfManual("From a git URL", values));
    expect(installedIn(project)).toEqual(names.sort());
    await runReadmeExample(project, name);
    if (name === "popart") await checkReadmeExample(project, name);
    if (name === "cli") await runCommand(project);
  },
);

test("the new version's packages load together, and are published so", async () => {
  await inClone('pnpm build --filter="./packages/*"');
  const loadAll = `${PACKAGES.map(({ name }) => `import "@emu/${name}";`).join("")}
    import { RELEASE } from "@emu/poplar/internal";
    console.log(RELEASE);`;
  expect(await node(join(clone, "docs"), "--input-type=module", "-e", loadAll)).toBe(`${NEXT}\n`);
  // --force keeps it from asking the registry which versions it has.
  const published = await inClone(
    "pnpm publish --recursive --dry-run --force --no-git-checks --ignore-scripts",
  );
  for (const { name } of PACKAGES) expect(published).toContain(`+ @emu/${name}@${NEXT}`);
});
