import { buildDemo } from "@emu/cli/internal";
import { InferenceSession } from "@emu/popart";
import { findChromium } from "@emu/testing";
import { build } from "esbuild";
import { chromium } from "playwright-core";
import { expect, test } from "vitest";

/** Runs in both hosts, so it may use nothing but its arguments. */
function runDemo(build, Session) {
  const { model, feeds } = build();
  return [false, true].map((check) => {
    const session = new Session({ fnModel: model, engineOptions: { check } });
    const words = Object.values(session.run(feeds)).flatMap(({ data }) => [...new Uint32Array(data.buffer)]);
    const { cycles, memory } = session.getProfile();
    return { words, cycles, byTile: memory.byTile };
  });
}

test("bundled for a browser, the libraries run the demo to the same bits", async ({ skip }) => {
  const executablePath = findChromium();
  skip(!executablePath, "needs Chromium on PATH");
  const contents = `
    import { buildDemo } from "@emu/cli/internal";
    import { InferenceSession } from "@emu/popart";
    globalThis.result = JSON.stringify((${runDemo})(buildDemo, InferenceSession));`;
  const { outputFiles, warnings } = await build({
    stdin: { contents, resolveDir: import.meta.dirname },
    bundle: true,
    format: "esm",
    platform: "browser",
    write: false,
  });
  expect(warnings).toEqual([]);

  const browser = await chromium.launch({ executablePath });
  try {
    const page = await browser.newPage();
    const failure = new Promise((_, reject) => page.on("pageerror", reject));
    await page.addScriptTag({ content: outputFiles[0].text, type: "module" });
    const result = await Promise.race([
      failure,
      page.waitForFunction("globalThis.result", undefined, { timeout: 120_000 }),
    ]);
    const expected = runDemo(buildDemo, InferenceSession);
    expect(new Set(expected[0].words).size).toBeGreaterThan(1000);
    expect(JSON.parse(await result.jsonValue())).toEqual(expected);
  } finally {
    await browser.close();
  }
});
