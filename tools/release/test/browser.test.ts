import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buildDemo } from "@emu/cli/internal";
import { InferenceSession } from "@emu/popart";
import * as poplar from "@emu/poplar";
import { matMul } from "@emu/poplin";
import { REPOSITORY } from "@emu/testing";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { observe, open } from "../../../docs/test/saved/observe.mjs";
import { sharedChromium } from "./chromium.js";

const newPage = sharedChromium();

/** Runs in both hosts, so it may use nothing but its arguments. */
function runDemo(build, Session, Target) {
  const deviceInfo = Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 64 });
  const { model, feeds } = build();
  return [false, true].map((check) => {
    const session = new Session({ fnModel: model, deviceInfo, engineOptions: { check } });
    const words = Object.values(session.run(feeds)).flatMap(({ data }) => [...new Uint32Array(data.buffer)]);
    const { cycles, memory } = session.getProfile();
    return { words, cycles, byTile: memory.byTile };
  });
}

/** Bundles a module and runs it in Chromium. Returns the JSON that the module leaves in `globalThis.result`. */
async function resultInBrowser(skip, contents) {
  const page = await newPage(skip);
  const { outputFiles, warnings } = await build({
    stdin: { contents, resolveDir: import.meta.dirname },
    bundle: true,
    format: "esm",
    platform: "browser",
    write: false,
  });
  expect(warnings).toEqual([]);

  const failure = new Promise((_, reject) => page.on("pageerror", reject));
  await page.addScriptTag({ content: outputFiles[0].text, type: "module" });
  const result = await Promise.race([
    failure,
    page.waitForFunction("globalThis.result", undefined, { timeout: 120_000 }),
  ]);
  return JSON.parse(await result.jsonValue());
}

test("bundled for a browser, the libraries run the demo to the same bits", async ({ skip }) => {
  const contents = `
    import { buildDemo } from "@emu/cli/internal";
    import { InferenceSession } from "@emu/popart";
    import { Target } from "@emu/poplar";
    globalThis.result = JSON.stringify((${runDemo})(buildDemo, InferenceSession, Target));`;
  const result = await resultInBrowser(skip, contents);
  const expected = runDemo(buildDemo, InferenceSession, poplar.Target);
  expect(new Set(expected[0].words).size).toBeGreaterThan(1000);
  expect(result).toEqual(expected);
});

/** Runs in both hosts: a product of fractions, as its whole form and then checked, and then on the backend "native". */
function runProduct(P, multiply) {
  const graph = new P.Graph(P.Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 16 }));
  const a = graph.addVariable(P.FLOAT, [9, 200], P.VariableMappingMethod.LINEAR);
  graph.setInitialValue(
    a,
    Float32Array.from({ length: 1800 }, (_, i) => 1 / (i + 3)),
  );
  const prog = new P.Sequence();
  graph.createHostRead("y", multiply(graph, a, a.transpose(), prog));
  const executable = P.compileGraph(graph, prog);
  const results = [{}, { check: true }, { backend: "native" }].map((options) => {
    try {
      const engine = new P.Engine(executable, options);
      engine.run();
      return [...engine.readTensor("y")];
    } catch (error) {
      return error.code ?? String(error);
    }
  });
  return { forms: executable.parts.wholes.forms.length, results };
}

test("a browser runs a product whole to the same bits, and has no native backend", async ({ skip }) => {
  const contents = `
    import * as P from "@emu/poplar";
    import { matMul } from "@emu/poplin";
    globalThis.result = JSON.stringify((${runProduct})(P, matMul));`;
  const result = await resultInBrowser(skip, contents);
  const [, checked] = runProduct(poplar, matMul).results;
  expect(checked).toHaveLength(81);
  expect(result).toEqual({ forms: 1, results: [checked, checked, "no-compiler"] });
});

test("a browser opens a saved executable, runs it alike, and saves the same bytes", async ({ skip }) => {
  const bytes = readFileSync(join(REPOSITORY, "docs/test/fixtures/executable-1.bin"));
  const contents = `
    import { observe, open } from "../../../docs/test/saved/observe.mjs";
    const executable = open(new Uint8Array([${bytes.join()}]));
    globalThis.result = JSON.stringify([observe(executable), [...executable.serialize()]]);`;
  const executable = open(bytes);
  expect(await resultInBrowser(skip, contents)).toEqual([observe(executable), [...executable.serialize()]]);
});
