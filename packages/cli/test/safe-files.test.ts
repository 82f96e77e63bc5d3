import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { fileURLToPath } from "node:url";
import { Builder, Literal } from "@emu/popart";
import { hasCompiler } from "@emu/popc";
import { expect, onTestFinished, test } from "vitest";
import { encodeNpy } from "../src/tensor-files/npy.js";
import { emu, folderOf, spawnEmu } from "./emu.js";

const EMU = fileURLToPath(new URL("../bin/emu.js", import.meta.url));
const X = encodeNpy(Literal.of("float32", [1], [2]));

/** A model with external weights, its data, and other names for the model. */
function project() {
  const path = folderOf({
    "in/x.npy": X,
    "in/output_0.npy": X,
    "x.json": '{"x": [2]}',
    "d.npz": "",
    "p.json": "{}",
    "a.cpp": '#include "a.h"\n#include <b.h>',
    "a.h": "",
    "system/b.h": "",
  });
  const builder = new Builder();
  const w = builder.addInitializedInputTensor({ type: "float32", data: [1], dims: [1] }, "w");
  builder.addOutputTensor(builder.aiOnnx.mul([builder.addInputTensor("FLOAT", [1], "x"), w], {}, "y"));
  builder.saveInitializersExternally([w], path("w.bin"));
  builder.saveModelProto(path("m.onnx"));
  fs.symlinkSync("m.onnx", path("soft"));
  fs.linkSync(path("m.onnx"), path("hard"));
  fs.symlinkSync("new", path("dangling"));
  fs.symlinkSync(".", path("here"));
  fs.mkdirSync(path("links"));
  fs.symlinkSync("../in/output_0.npy", path("links/y_0.npy"));
  fs.mkdirSync(path("auto"));
  fs.symlinkSync("../x.json", path("auto/profile.json"));
  const run = (line: string) => emu(line.split(" ").map((word) => word.replace("@", `${path()}/`)));
  return { path, run };
}

function contentsOf(folder: string): unknown {
  return fs.readdirSync(folder, { withFileTypes: true }).map((entry) => {
    const path = `${folder}/${entry.name}`;
    return [
      entry.name,
      entry.isDirectory() ? contentsOf(path) : entry.isFile() && fs.readFileSync(path, "hex"),
    ];
  });
}

const RUN = "run @m.onnx --tiles 2 --no-cache";
const TRAIN = "train @m.onnx --tiles 2 --data @d.npz --loss y:0";

async function expectRefusal(line: string, reason: string) {
  const { path, run } = project();
  const before = contentsOf(path());
  const { status, stdout, stderr } = await run(line);
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr).toMatch(new RegExp(`^error \\[usage\\]: .*${reason}`));
  expect(contentsOf(path())).toEqual(before);
}

test.each([
  [`${RUN} --report @m.onnx`, "the model and --report"],
  [`${RUN} --profile @soft`, "the model and --profile"],
  [`${RUN} --trace @hard`, "the model and --trace"],
  [`${RUN} --trace @here/in/../m.onnx`, "the model and --trace"],
  [`${RUN} --trace @absent/../m.onnx`, "the model and --trace"],
  [`${RUN} --outputs @out --report @w.bin`, "external weights and --report"],
  [`${RUN} --input x=@in/x.npy --profile @in/x.npy`, 'input "x" and --profile'],
  [`${RUN} --inputs @x.json --profile @x.json`, "--inputs and --profile"],
  [`${RUN} --inputs @in --anchor x --outputs @in`, 'input "x" and --outputs'],
  [`${RUN} --inputs @in --compare --outputs @links`, "--compare and --outputs"],
  [`${RUN} --inputs @x.json --option autoReport.all=true --option autoReport.directory=@auto`, "autoReport"],
  [`${TRAIN} --save @new --trace @dangling`, "--save and --trace"],
  [`${RUN} --outputs @out --report @out`, "a file for --report, and a folder for --outputs"],
  [`${RUN} --profile @out/p.json --report @out`, "a file for --report, and a folder for --profile"],
  [`${TRAIN} --save @w.bin`, "external weights and --save"],
  [`${TRAIN} --save @new --report @hard`, "the model and --report"],
  [`${TRAIN} --save @m.onnx --profile @soft`, "the model and --profile"],
  ["report @p.json --html @here/p.json", "the profile and --html"],
  ["report @p.json --html @new --trace @dangling", "--html and --trace"],
  ["popc @a.cpp -o @here/a.cpp", "a source and -o"],
  ["popc @a.cpp -o @new -MF @dangling", "-o and the rule"],
])("refuses emu %s", expectRefusal);

test.runIf(hasCompiler()).each([
  ["popc @a.cpp -isystem @system -o @a.h", "a header and -o"],
  ["popc @a.cpp -isystem @system -M -MF @system/b.h", "a header and the rule"],
])("refuses emu %s", expectRefusal);

test("runs again into the same files, beside the inputs, and through a link", async () => {
  const { path, run } = project();
  const line = `${RUN} --inputs @in --compare --outputs @in --profile @dangling`;
  expect((await run(line)).status).toBe(0);
  fs.chmodSync(path("new"), 0o600);
  expect((await run(line)).status).toBe(0);
  expect(fs.readFileSync(path("in/y_0.npy"))).toEqual(X);
  expect(fs.lstatSync(path("dangling")).isSymbolicLink()).toBe(true);
  expect(fs.statSync(path("new")).mode & 0o777).toBe(0o600);
});

test.each([
  ["--profile @new --trace @dangling", "--profile and --trace"],
  ["--outputs @out --report @here/out/y_0.npy", "--report and --outputs"],
  [
    "--trace @profile.json --option autoReport.all=true --option autoReport.directory=@",
    "--trace and autoReport",
  ],
])("warns that a run with %s keeps one result", async (flags, roles) => {
  const { status, stderr } = await project().run(`${RUN} ${flags}`);
  expect([status, stderr]).toEqual([0, expect.stringMatching(`^warning: .*${roles}.*Only one of them`)]);
});

test("writes nothing if one of its files cannot be written", async () => {
  const { path, run } = project();
  const before = contentsOf(path());
  expect(await run(`${RUN} --outputs @out --profile @p.json/p.json`)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/write-failed.*--profile.*not a folder/),
  });
  expect(contentsOf(path())).toEqual(before);
});

test("replaces a read-only result, which stays read-only", async () => {
  const { path, run } = project();
  fs.chmodSync(path("p.json"), 0o444);
  expect((await run(`${RUN} --profile @p.json`)).status).toBe(0);
  expect(fs.readFileSync(path("p.json"), "utf8")).toContain('"tilesUsed"');
  expect(fs.statSync(path("p.json")).mode & 0o777).toBe(0o444);
});

test("a result has stdout to itself, and the page of a piped profile goes in the current folder", () => {
  const { path } = project();
  const line = `"$0" "$1" run m.onnx --tiles 2 --profile /dev/stdout | "$0" "$1" report /dev/stdin`;
  expect(
    spawnSync("sh", ["-c", line, process.execPath, EMU], { cwd: path(), encoding: "utf8" }),
  ).toMatchObject({
    status: 0,
    stdout: "Report  profile.html\n",
    stderr: expect.stringContaining("Estimated cycles"),
  });
  expect(fs.readFileSync(path("profile.html"), "utf8")).toMatch(/^<!doctype html>/i);
});

test.runIf(hasCompiler())("the rule for codelets that go to a device is in the current folder", () => {
  const { path } = project();
  expect(spawnEmu(["popc", "a.cpp", "-Isystem", "-MD", "-o", "/dev/null"], path()).status).toBe(0);
  expect(fs.readFileSync(path("a.d"), "utf8")).toContain("a.h");
});

test("a demo that fails leaves no folder", () => {
  const path = folderOf({});
  const env = { ...process.env, TMPDIR: path() };
  expect(spawnSync(process.execPath, [EMU, "demo", "--anchor", "absent"], { env }).status).toBe(2);
  expect(fs.readdirSync(path())).toEqual([]);
});

test("writes two results to one FIFO", async () => {
  const { path, run } = project();
  execFileSync("mkfifo", [path("fifo")]);
  const reader = fs.openSync(path("fifo"), fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  onTestFinished(() => fs.closeSync(reader));
  expect((await run(`${RUN} --profile @fifo --trace @fifo`)).status).toBe(0);
  expect(fs.readFileSync(reader, "utf8")).toMatch(/^\{"[\s\S]*"tilesUsed"[\s\S]*"traceEvents"/);
});

test("a signal during emu sdk ends the command, and leaves nothing", async () => {
  // This compiler signals the command, and would then take a minute.
  const path = folderOf({
    cxx: '#!/bin/sh\n[ "$1" = --version ] && exit\nkill -TERM $PPID\nexec sleep 60\n',
  });
  fs.chmodSync(path("cxx"), 0o755);
  const env = { ...process.env, CXX: path("cxx") };
  const child = spawn(process.execPath, [EMU, "sdk", path("new/sdk")], { env, stdio: "ignore" });
  expect(await once(child, "exit")).toEqual([null, "SIGTERM"]);
  expect(fs.readdirSync(path())).toEqual(["cxx"]);
});
