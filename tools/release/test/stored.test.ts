// What users stored with a release opens whole in every later one. fixtures/README.md says how these were made.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Builder, InferenceSession } from "@emu/popart";
import { loadCodelets } from "@emu/popc";
import { Engine, Execute, FLOAT, Graph, HALF, INT, Target } from "@emu/poplar";
import { diffProfiles, parseProfile, renderHtml, renderTrace } from "@emu/report";
import { REPOSITORY, thrownBy } from "@emu/testing";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { FIXTURES } from "../src/releases.js";
import { sharedChromium } from "./chromium.js";

const newPage = sharedChromium();
const stored = (name) => join(FIXTURES, "0.1.0", name);
const storedProfile = (name) => parseProfile(readFileSync(stored(name)));
const scratch = mkdtempSync(join(tmpdir(), "emu-stored-"));
const written = (name) => readFileSync(join(scratch, name), "utf8");
afterAll(() => rmSync(scratch, { recursive: true }));

/** Runs the built command, which must succeed with no warning about what it opened. */
function emu(...args) {
  const command = [join(REPOSITORY, "packages/cli/bin/emu.js"), ...args];
  const { status, stdout, stderr } = spawnSync(process.execPath, command, { cwd: scratch, encoding: "utf8" });
  expect(status, stderr).toBe(0);
  expect(stderr).not.toMatch(/ignored|version/);
  return stdout;
}

describe("a profile of 0.1.0", () => {
  test.each(["profile.json", "out-of-memory.json"])("%s is read with nothing lost", (name) =>
    expect(storedProfile(name)).toMatchObject(JSON.parse(readFileSync(stored(name), "utf8"))),
  );

  test("is exported to Perfetto with its tiles, cycles and lines", () => {
    emu("report", stored("profile.json"), "--trace", "trace.json");
    for (const trace of [renderTrace(storedProfile("profile.json")), written("trace.json")]) {
      const events = JSON.parse(trace).traceEvents;
      const tracks = events.filter(({ ph }) => ph === "M").map(({ args }) => args.name);
      expect(tracks).toEqual(expect.arrayContaining(["IPU 0", "Tile 0", "IPU 1", "Tile 3"]));
      expect(events.reduce((sum, { args }) => sum + (args?.estimatedCycles ?? 0), 0)).toBe(12203);
      const sourceOf = (name) =>
        events.find((event) => event.name === name && event.args?.source).args.source;
      expect(["layer (application)", "If", "Switch"].map(sourceOf)).toEqual(
        [33, 52, 55].map((line) => `profiles.mjs:${line}`),
      );
    }
  });

  test("is compared with another, by operation", () => {
    const names = ["out-of-memory.json", "profile.json"];
    const fromCommand = JSON.parse(emu("diff", ...names.map(stored), "--json"));
    for (const { totals, operations } of [diffProfiles(...names.map(storedProfile)), fromCommand]) {
      expect(totals).toMatchObject({
        runs: { before: 0, after: 2 },
        cycles: { before: 0, after: 12203 },
        exchangeBytes: { before: 0, after: 768 },
        fullestTileBytes: { before: 400_000, after: 1808 },
      });
      const named = (name) => operations.find((operation) => operation.name === name);
      expect(named("layer")).toMatchObject({
        kind: "application",
        status: "added",
        cycles: { after: 10065 },
      });
      expect(named("large")).toMatchObject({ status: "removed", variableBytes: { before: 400_000 } });
    }
  });

  test("is put whole into a page", () => {
    const profile = storedProfile("profile.json");
    emu("report", stored("profile.json"), "--html", "report.html");
    for (const page of [renderHtml(profile), written("report.html")])
      expect(JSON.parse(/<script id="profile"[^>]*>(.*?)<\/script>/.exec(page)[1])).toEqual(profile);
  });

  test.for([
    ["profile.json", [/12,203/, /layer/, /reads in\[16\], but its length is 16/]],
    ["out-of-memory.json", [/large/, /not fit/i]],
  ])("the page of %s shows its contents", async ([name, contents], { skip }) => {
    const page = await newPage(skip);
    const errors = [];
    page.on("pageerror", (error) => errors.push(error));
    await page.setContent(renderHtml(storedProfile(name)));
    await page.getByRole("tablist").waitFor();
    let text = "";
    for (const tab of await page.getByRole("tab").all()) {
      await tab.click();
      await expect.poll(() => tab.getAttribute("aria-selected"), { timeout: 10_000 }).toBe("true");
      text += await page.locator("#app").innerText();
    }
    for (const content of contents) expect(text).toMatch(content);
    expect(errors).toEqual([]);
  });
});

describe("a model saved by 0.1.0", () => {
  const x = [
    [1, 2],
    [-3, 1],
  ];
  // leakyRelu(x · [[1, −1], [2, 3]], 0.25) + 3 · x
  const EXPECTED = [8, 11, -9.25, 9];
  const CALLS = [
    ["encoder/dense/product", 8, { api: "matmul", inputs: ["x", "encoder/w"] }],
    ["encoder/activation", 9, { api: "leakyrelu", attributes: { alpha: "0.250000" } }],
    ["accumulate", 18, { api: "add", outputs: ["accumulate:0"] }],
    ["loop", 20, { api: "loop" }],
  ];

  /** Each builder call must be found by going up from some step that ran. */
  function expectCalls({ steps, debug }) {
    const above = (id) => {
      const record = debug.find((candidate) => candidate.id === id);
      return record ? [record, ...above(record.parentId)] : [];
    };
    const reached = steps.filter(({ runs }) => runs > 0).flatMap(({ debugId }) => above(debugId));
    for (const [name, line, values] of CALLS)
      expect(
        reached.find((record) => record.layer === "popartbuilder" && record.name === name),
      ).toMatchObject({
        location: { file: "model.mjs", line },
        values,
      });
  }

  test.each([
    ["as it is", () => stored("model.onnx")],
    ["saved again by a Builder", () => new Builder(stored("model.onnx")).getModelProto()],
  ])("runs %s, and its profile leads to the lines that built it", (_, model) => {
    const onWarning = vi.fn();
    const session = new InferenceSession({ fnModel: model(), onWarning });
    onTestFinished(() => session.dispose());
    const outputs = session.run({
      x: { type: "float32", dims: [2, 2], data: x.flat() },
      turns: { type: "int64", dims: [], data: [3n] },
    });
    expect(outputs).toEqual({
      "loop:0": { type: "float32", dims: [2, 2], data: Float32Array.from(EXPECTED) },
    });
    expectCalls(session.getProfile());
    expect(onWarning).not.toHaveBeenCalled();
  });

  test("runs likewise under emu run", () => {
    writeFileSync(join(scratch, "x.json"), JSON.stringify(x));
    writeFileSync(join(scratch, "turns.json"), "3");
    const inputs = ["--input", "x=x.json", "--input", "turns=turns.json"];
    const summary = emu(
      "run",
      stored("model.onnx"),
      ...inputs,
      "--check",
      "--json",
      "--profile",
      "model.json",
    );
    expect(JSON.parse(summary).outputs).toMatchObject([{ name: "loop:0", dims: [2, 2], values: EXPECTED }]);
    expectCalls(parseProfile(written("model.json")));
  });
});

describe("codelets compiled by 0.1.0, with no compiler,", () => {
  /** An engine that runs each vertex type once. `length` is that of the scaled outputs. */
  function engineOf(options, length = 8) {
    vi.stubEnv("EMU_CLANG", join(scratch, "no-clang"));
    onTestFinished(() => vi.unstubAllEnvs());
    const graph = new Graph(Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 4 }));
    graph.addCodelets(loadCodelets(stored("codelets.gp")));
    const onTile = (tile, target) => {
      graph.setTileMapping(target, tile);
      return target;
    };
    const constant = (type, values) => onTile(0, graph.addConstant(type, [values.length], values));
    const result = (name, type, shape) => {
      const tensor = onTile(1, graph.addVariable(type, shape, name));
      graph.createHostRead(name, tensor);
      return tensor;
    };
    const cs = graph.addComputeSet();
    for (const type of [FLOAT, HALF]) {
      const input = constant(type, [1, 2, 3, 4, 5, 6, 7, 1001]);
      const out = result(type.name, FLOAT, [length]);
      onTile(2, graph.addVertex(cs, `Scale<${type.name}>`, { in: input, out, factor: 3 }));
    }
    const total = result("total", INT, []);
    graph.setInitialValue(total, 100);
    const rows = [[1, 2], [3], [4, 5, 6]].map((row) => constant(INT, row));
    onTile(3, graph.addVertex(cs, "WeighRows", { rows, total }));
    const engine = new Engine(graph, new Execute(cs), options);
    onTestFinished(() => engine.dispose());
    return engine;
  }

  test.each([false, true])("run to the right numbers, with check: %s", (check) => {
    const engine = engineOf({ check });
    let printed = "";
    engine.setPrintTensorStream({ write: (text) => (printed += text) });
    engine.run();
    engine.run();
    expect([...engine.readTensor("float")]).toEqual([3, 6, 9, 12, 15, 18, 21, 3003]);
    // Halves above 2,048 are even.
    expect([...engine.readTensor("half")]).toEqual([3, 6, 9, 12, 15, 18, 21, 3004]);
    // Each run adds 2 · 3 + 3 · 3 + 5 · 15.
    expect([...engine.readTensor("total")]).toEqual([280]);
    expect(printed).toBe("[tile 3] call 1: 190\n[tile 3] call 2: 280\n");
  });

  test("give the sanitizer their lines", () => {
    const engine = engineOf({ check: true }, 9);
    engine.setPrintTensorStream({ write() {} });
    expect(thrownBy(() => engine.run()).findings[0]).toMatchObject({
      code: "out-of-bounds",
      field: "in",
      index: 8,
      location: { file: "/codelets.cpp", line: 17 },
    });
  });
});
