import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Engine } from "@emu/poplar";
import { joinJob } from "@emu/poplar/internal";
import { REPOSITORY, thrownBy } from "@emu/testing";
import { expect, onTestFinished, test } from "vitest";
import { parseProfile } from "../src/index.js";
import { build } from "./profiles.js";

function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), "emu-auto-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

const engineFor = ({ graph, prog }, folder) =>
  new Engine(graph, prog, { "autoReport.all": "true", "autoReport.directory": folder });
const runsIn = (folder) => parseProfile(readFileSync(join(folder, "profile.json"))).programs[0].runs;

test("the files follow the first runs, fall behind a burst of them, and catch up when the engine ends", () => {
  const folder = join(newFolder(), "reports");
  const engine = engineFor(build({ turns: 1 }), folder);
  engine.run();
  expect([readdirSync(folder).sort(), runsIn(folder)]).toEqual([["profile.json", "report.html"], 1]);
  const written = new Set();
  for (let i = 1; i < 200; i++) {
    engine.run();
    written.add(runsIn(folder));
  }
  expect(written.size).toBeLessThan(100);
  engine.dispose();
  expect(runsIn(folder)).toBe(200);
});

test("each instance of a job but the first has a folder of its own", () => {
  const folder = newFolder();
  onTestFinished(() => joinJob(undefined));
  for (const instance of [0, 1]) {
    joinJob({ instance, numInstances: 2, exchange: expect.unreachable });
    using engine = engineFor(build({ turns: 1 }), folder);
    for (let run = 0; run <= instance; run++) engine.run();
  }
  expect([runsIn(folder), runsIn(join(folder, "instance_1"))]).toEqual([1, 2]);
});

test("a graph that doesn't fit gets its files", () => {
  const folder = newFolder();
  expect(thrownBy(() => engineFor(build({ first: 200_000 }), folder)).code).toBe("out-of-memory");
  expect(readdirSync(folder).sort()).toEqual(["profile.json", "report.html"]);
});

test("a folder that cannot be made is an error", () => {
  const file = join(newFolder(), "file");
  writeFileSync(file, "");
  expect(thrownBy(() => engineFor(build(), file)).code).toBe("write-failed");
});

test("with only poplar installed, the environment's option writes the JSON by the end of the process, and says so", () => {
  const cwd = newFolder();
  const [from, to] = [join(REPOSITORY, "packages", "poplar"), join(cwd, "node_modules", "@emu", "poplar")];
  for (const name of ["package.json", "dist"]) cpSync(join(from, name), join(to, name), { recursive: true });
  symlinkSync(join(from, "node_modules"), join(to, "node_modules"), "junction");
  const program = `import { Engine, Graph, Sequence } from "@emu/poplar";
    const engine = new Engine(new Graph(), new Sequence());
    for (let i = 0; i < 1000; i++) engine.run();`;
  writeFileSync(join(cwd, "main.mjs"), program);
  const env = { POPLAR_ENGINE_OPTIONS: '{"autoReport.all":"true"}' };
  const { status, stderr } = spawnSync(process.execPath, ["main.mjs"], { cwd, env, encoding: "utf8" });
  expect([status, stderr]).toEqual([
    0,
    expect.stringMatching(/^.*only profile\.json.*Install @emu\/report.*\n$/),
  ]);
  expect(runsIn(cwd)).toBe(1000);
});
