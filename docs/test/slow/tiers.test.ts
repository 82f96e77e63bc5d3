import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { hasCompiler } from "@emu/popc";
import { hasCCompiler } from "@emu/testing";
import { afterEach, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { DOCS } from "../run-node.js";

const SPY = `/bin/sh ${join(DOCS, "test/slow/tiers/cc.sh")}`;
const NATIVE = { options: { backend: "native" }, runs: 1 };
const PATIENCE = { timeout: 20_000, interval: 10 };

let folder: string;
let expected: string;
const path = (...names: string[]) => join(folder, ...names);
const logged = (word: string) =>
  [...new Set(fs.readFileSync(path("log"), "utf8").split("\n"))].filter((line) => line.startsWith(word));
const cached = (suffix = "") =>
  (fs.existsSync(path("cache/kernels")) ? fs.readdirSync(path("cache/kernels")) : [])
    .filter((name) => name.endsWith(suffix))
    .map((name) => path("cache/kernels", name));

/** Starts tiers/run.mjs with an empty log. */
function start(scenario: object, env: object = {}) {
  fs.writeFileSync(path("log"), "");
  const own = { CC: SPY, SPY_LOG: path("log"), EMU_CACHE_DIR: path("cache"), TMPDIR: path("tmp") };
  const options = {
    cwd: DOCS,
    env: { ...process.env, POPLAR_ENGINE_OPTIONS: "", EMU_CACHE_MB: "", ...own, ...env },
    timeout: 60_000,
  };
  let child: ReturnType<typeof execFile>;
  const ended = new Promise<{ failed: boolean; stdout: string; stderr: string }>((resolve) => {
    const args = ["test/slow/tiers/run.mjs", JSON.stringify(scenario)];
    child = execFile(process.execPath, args, options, (error, stdout, stderr) =>
      resolve({ failed: error !== null, stdout, stderr }),
    );
  });
  return { child, ended };
}

/** Every run of the scenario must give WebAssembly's bits, in silence. */
async function expectSameBits(scenario: object, env?: object) {
  expect(await start(scenario, env).ended).toEqual({ failed: false, stdout: expected, stderr: "" });
}

/** The processes in the compiler's group. One that has ended, and that nobody has waited for, is not among them. */
function compilerProcesses(): string[] {
  const group = logged("compiled")[0].split(" ").at(-1);
  return fs.readdirSync("/proc").filter((pid) => {
    try {
      const [state, , own] = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
      return own === group && state !== "Z";
    } catch {
      return false;
    }
  });
}

const expectNothingLeft = () =>
  vi.waitFor(() => expect([...compilerProcesses(), ...fs.readdirSync(path("tmp"))]).toEqual([]), PATIENCE);

function makeFolder() {
  folder = fs.mkdtempSync(join(tmpdir(), "emu-tiers-"));
  fs.mkdirSync(path("tmp"));
}
const removeFolder = () => fs.rmSync(folder, { recursive: true });

beforeAll(async () => {
  makeFolder();
  expected = (await start({ options: { backend: "wasm" } }).ended).stdout;
  expect([expected, logged("probed")]).toEqual([expect.stringMatching(/^\w{40}\n$/), []]);
  removeFolder();
});
beforeEach(makeFolder);
afterEach(removeFolder);

describe("with no compiler", () => {
  const env = { CC: "no-such-compiler" };

  test("a hot kernel stays in WebAssembly", () => expectSameBits({}, env));

  test('the backend "native" says what is missing, and what to do', async () => {
    const { stderr } = await start(NATIVE, env).ended;
    expect(stderr).toContain("code: 'no-compiler'");
    expect(stderr).toMatch(/"no-such-compiler" does not run.*Install GCC or clang.*"auto"/);
  });

  test('a checked run needs none, even with the backend "native"', () =>
    expectSameBits({ options: { backend: "native", check: true }, runs: 1 }, env));
});

describe("with a compiler", () => {
  const canSpy = process.platform === "linux" && hasCCompiler();
  beforeEach(({ skip }) => skip(!canSpy, "needs cc, and Linux's /proc"));

  test.each([1, 2])(
    "a hot kernel is swapped in on %i threads, and the next process finds it cached",
    async (threads) => {
      const scenario = { options: { threads }, until: { word: "ran", lines: threads } };
      await expectSameBits(scenario);
      expect(cached(".so")).not.toEqual([]);
      await expectNothingLeft();
      await expectSameBits(scenario, { SPY_MODE: "fail" });
    },
  );

  test("a short run, and a long one that is checked, start none", async () => {
    for (const scenario of [{ runs: 10 }, { options: { check: true }, runs: 60 }]) {
      await expectSameBits(scenario);
      expect(logged("probed")).toEqual([]);
    }
  });

  test("a C++ codelet never goes native", async ({ skip }) => {
    skip(!hasCompiler(), "needs clang");
    const { failed } = await start({ codelet: "test/saved/tally.cpp" }).ended;
    expect([failed, logged("probed")]).toEqual([false, []]);
  });

  // Native code has no bounds trap, and the exchange follows the file's tables.
  test.each(["auto", "native"])("nor does any of a saved executable, on the backend %s", async (backend) => {
    await expectSameBits({ saved: true, options: { backend } });
    expect(logged("probed")).toEqual([]);
  });

  test.each([
    ["fail", /could not be built.*the disk is on fire/],
    ["garbage", /could not be built/],
  ])('one that gives %s leaves "auto" in WebAssembly, and "native" throws', async (SPY_MODE, message) => {
    await expectSameBits({}, { SPY_MODE });
    expect(logged("compiled")).not.toEqual([]);
    await expectNothingLeft();
    const { stderr } = await start(NATIVE, { SPY_MODE }).ended;
    expect(stderr).toContain("code: 'no-compiler'");
    expect(stderr).toMatch(message);
    await expectNothingLeft();
    await expectSameBits(NATIVE);
  });

  test('with no koffi, "auto" compiles nothing, and "native" throws', async () => {
    await expectSameBits({ withoutKoffi: true });
    expect([logged("probed"), logged("compiled")]).toEqual([["probed"], []]);
    expect((await start({ ...NATIVE, withoutKoffi: true }).ended).stderr).toMatch(/koffi cannot be loaded/);
  });

  test("with no temporary folder, a hot kernel stays in WebAssembly", () =>
    expectSameBits({}, { TMPDIR: path("missing") }));

  test("CC may be a relative path, and its flags do not change the bits", async () => {
    fs.writeFileSync(path("cc"), '#!/bin/sh\nexec cc "$@"\n', { mode: 0o755 });
    await expectSameBits(NATIVE, { CC: `${relative(DOCS, path("cc"))} -ffast-math` });
  });

  describe("that hangs, a run leaves no process and no folder", () => {
    const env = { SPY_MODE: "hang" };
    const until = { word: "compiled", lines: 1 };

    test.each([
      ["at its end", {}],
      ["at process.exit", { end: "exit" }],
      ["at the end of its worker thread", { workers: 1 }],
    ])("%s", async (_, scenario) => {
      await expectSameBits({ ...scenario, until }, env);
      await expectNothingLeft();
    });

    test.each(["auto", "native"])("when it is killed, on the backend %s", async (backend) => {
      const { child, ended } = start({ options: { backend } }, env);
      await vi.waitFor(() => expect(logged("compiled")).not.toEqual([]), PATIENCE);
      expect(compilerProcesses()).not.toEqual([]);
      child.kill("SIGKILL");
      await ended;
      await expectNothingLeft();
    });
  });

  test("engines go native in a user's worker threads, one after another", async () => {
    const { ended } = start({ options: { threads: 2 }, workers: 2, runs: 300 });
    expect(await ended).toEqual({ failed: false, stdout: expected.repeat(2), stderr: "" });
    expect(logged("ran")).not.toEqual([]);
  });

  describe("the cache", () => {
    const HOT = { until: { word: "ran", lines: 1 } };

    test("is not needed", async () => {
      fs.writeFileSync(path("cache"), "a file where the folder should be");
      await expectSameBits(HOT);
    });

    test("is mended where it is damaged", async () => {
      await expectSameBits(HOT);
      const [library] = cached(".so");
      const whole = fs.readFileSync(library);
      for (const damage of [
        () => fs.truncateSync(library, whole.length >> 2),
        () => fs.writeFileSync(library, Buffer.from(whole).fill(0xcc, 4096, 8192)),
        () => fs.writeFileSync(`${library}.sum`, "garbage"),
      ]) {
        damage();
        await expectSameBits(HOT);
        expect(logged("compiled")).not.toEqual([]);
      }
      await expectSameBits(HOT, { SPY_MODE: "fail" });
    });

    test("keeps within EMU_CACHE_MB, by deleting its own files that were used longest ago", async () => {
      await expectSameBits(HOT);
      const used = cached();
      const others = [`${"a".repeat(64)}.so`, `${"b".repeat(64)}.so`, "notes.so"].map((name, age) => {
        const file = path("cache/kernels", name);
        fs.writeFileSync(file, new Uint8Array(600_000));
        fs.utimesSync(file, 1000 - age, 1000 - age);
        return file;
      });
      for (const file of used) fs.utimesSync(file, 1, 1);
      // This uses the map's kernel again, and adds the exchange's.
      await expectSameBits(NATIVE, { EMU_CACHE_MB: "1" });
      expect([...used, ...others].filter((file) => !fs.existsSync(file))).toEqual([others[1]]);
    });

    test.each(["0", "2 GB"])("is not filled with EMU_CACHE_MB=%s", async (EMU_CACHE_MB) => {
      await expectSameBits(HOT, { EMU_CACHE_MB });
      expect(cached()).toEqual([]);
    });
  });
});
