import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { Builder, TensorInfo } from "@emu/popart";
import { expect, test } from "vitest";
import { emu, folderOf, spawnEmu } from "./emu.js";

/** Runs a Relu of each length on four tiles, and returns paths in the folder that holds `LENGTH.json`. */
async function profilesOf(...lengths: number[]) {
  const builder = new Builder();
  builder.addOutputTensor(
    builder.aiOnnx.relu([builder.addInputTensor(new TensorInfo("FLOAT", ["n"]), "x")], {}, "act"),
  );
  const path = folderOf({ "m.onnx": builder.getModelProto() });
  for (const n of lengths)
    await emu([
      "run",
      path("m.onnx"),
      "--tiles",
      "4",
      "--dim",
      `n=${n}`,
      "--profile",
      path(`${n}.json`),
      "--report",
      path(`run-${n}.html`),
    ]);
  return path;
}

const read = (path: string) => readFileSync(path, "utf8");

test("emu run writes the page, also for a model that does not fit", async () => {
  const path = await profilesOf(8, 1_000_000);
  for (const n of [8, 1_000_000]) expect(read(path(`run-${n}.html`))).toContain("<title>m.onnx</title>");
});

test("the demo writes a page and prints its path", () => {
  const [, page] = /^Report +(.*)$/m.exec(spawnEmu(["demo"]).stdout);
  expect(read(page)).toContain("SequenceSlice");
  rmSync(dirname(page), { recursive: true });
});

test("emu report writes what is asked for, or else the page beside the profile", async () => {
  const path = await profilesOf(8);
  expect(await emu(["report", path("8.json"), "--trace", path("t.json")])).toMatchObject({
    status: 0,
    stderr: "",
  });
  expect(JSON.parse(read(path("t.json"))).traceEvents).toContainEqual(
    expect.objectContaining({ name: "act (Relu)" }),
  );
  expect(existsSync(path("8.html"))).toBe(false);
  expect((await emu(["report", path("8.json")])).stdout).toContain(path("8.html"));
  expect(read(path("8.html"))).toMatch(/^<!doctype html>/);
});

test("emu report refuses bad profiles, and never overwrites its input", async () => {
  const path = await profilesOf(8);
  writeFileSync(path("cut.json"), read(path("8.json")).slice(0, 500));
  writeFileSync(path("new.json"), '{"version":2}');
  for (const [args, status, message] of [
    [[path("cut.json")], 1, /^error \[invalid-profile\].* is truncated/],
    [[path("new.json")], 1, /^error \[unsupported-version\]/],
    [[path("m.onnx")], 1, /is not a profile/],
    [[path()], 1, /Cannot read/],
    [[path("none.json")], 2, /no such file/],
    [[path("8.json"), "--trace", path("8.json")], 2, /named twice/],
  ])
    expect(await emu(["report", ...args])).toEqual({
      status,
      stdout: "",
      stderr: expect.stringMatching(message),
    });
});

test("emu diff names what changed, and fails only past the limit", async () => {
  const path = await profilesOf(4000, 8000);
  const [small, large] = [path("4000.json"), path("8000.json")];
  expect(await emu(["diff", small, large])).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/act \(Relu\) +changed .*%\), declared/),
  });
  expect((await emu(["diff", small, small, "--max-regression", "0"])).stdout).toContain(
    "No operation changed.",
  );
  expect(await emu(["diff", small, large, "--max-regression", "5%"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("[regression]"),
  });
  // The output's transfer to the host is a row of its own.
  expect((await emu(["diff", small, large])).stdout).toMatch(/^act:0 \(Tensor\) +changed/m);
  const statusOf = async (...args) => (await emu(["diff", ...args])).status;
  expect(await statusOf(small, large, "--max-regression", "100")).toBe(0);
  expect(await statusOf(large, small, "--max-regression", "0")).toBe(0);
  expect(await statusOf(small, large, "--max-regression", "some")).toBe(2);
  const { totals } = JSON.parse((await emu(["diff", small, large, "--json"])).stdout);
  expect(totals.cycles.after).toBe(JSON.parse(read(large)).cycles.total);
});
