import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { checkWritable, writeFileWhole, writeFileWholeInBackground } from "../src/base/write-file.js";
import { thrownBy } from "./support.js";

function scratch() {
  const folder = fs.mkdtempSync(join(tmpdir(), "emu-"));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  return (name = "") => `${folder}/${name}`;
}

const read = (path) => fs.readFileSync(path, "utf8");
const program = (body) => [
  "--input-type=module",
  "-e",
  `import { writeFileWhole, writeFileWholeInBackground } from "@emu/poplar/internal"; ${body}`,
];

it.each([
  ["at once", writeFileWhole],
  ["in the background", (path, text) => writeFileWholeInBackground(path, [Buffer.from(text)])],
])("writes %s through links, and keeps a file's mode", async (_, write) => {
  const at = scratch();
  fs.mkdirSync(at("real/deep"), { recursive: true });
  fs.writeFileSync(at("real/file"), "old");
  fs.chmodSync(at("real/file"), 0o660);
  fs.symlinkSync("real/deep", at("folder"));
  fs.symlinkSync("../file", at("real/deep/link"));
  fs.symlinkSync("folder/../new/file", at("dangling"));
  await write(at("folder/link"), "one");
  await write(at("dangling"), "two");
  expect([read(at("real/file")), read(at("real/new/file"))]).toEqual(["one", "two"]);
  expect(fs.statSync(at("real/file")).mode & 0o777).toBe(0o660);
  expect(fs.statSync(at("real/new/file")).mode & 0o777).toBe(0o666 & ~process.umask());
  for (const link of ["folder/link", "dangling"]) expect(fs.lstatSync(at(link)).isSymbolicLink()).toBe(true);
  expect(fs.readdirSync(at("real"))).toEqual(["deep", "file", "new"]);
  fs.chmodSync(at("real/file"), 0o440);
  await write(at("folder/link"), "three");
  expect([read(at("real/file")), fs.statSync(at("real/file")).mode & 0o777]).toEqual(["three", 0o440]);
});

it.each([
  ["folder", "names a folder"],
  ["new/", "names a folder"],
  ["locked/file", "not a folder"],
  ["loop", "ELOOP"],
])("refuses %s, before or while writing, and changes nothing", (name, reason) => {
  const at = scratch();
  fs.writeFileSync(at("locked"), "old", { mode: 0o444 });
  fs.mkdirSync(at("folder"));
  fs.symlinkSync("loop", at("loop"));
  checkWritable(at("not/yet"));
  for (const action of [checkWritable, (path) => writeFileWhole(path, "new")])
    expect(thrownBy(() => action(at(name)))).toMatchObject({
      code: "write-failed",
      message: expect.stringContaining(reason),
    });
  expect([read(at("locked")), fs.readdirSync(at())]).toEqual(["old", ["folder", "locked", "loop"]]);
});

it("leaves the old file, and no other, when a write fails midway", () => {
  const at = scratch();
  fs.writeFileSync(at("file"), "old");
  const body = `process.on("SIGXFSZ", () => {});
    try { writeFileWhole(process.argv[1], new Uint8Array(1e6)); }
    catch (error) { console.log(error.code, process.getBuiltinModule("fs").readdirSync(process.argv[2]).join()); }`;
  const args = ["-c", 'ulimit -f 8; exec "$@"', "sh", process.execPath, ...program(body), at("file"), at()];
  expect(execFileSync("/bin/sh", args, { encoding: "utf8" })).toBe("write-failed file\n");
  expect(read(at("file"))).toBe("old");
});

it("writes to a FIFO as it is", async () => {
  const at = scratch();
  execFileSync("mkfifo", [at("fifo")]);
  checkWritable(at("fifo"));
  const reader = spawn("/bin/sh", ["-c", 'cat "$0" > "$1"', at("fifo"), at("copy")]);
  onTestFinished(() => reader.kill());
  writeFileWhole(at("fifo"), "x".repeat(200_000));
  expect(fs.statSync(at("fifo")).isFIFO()).toBe(true);
  await once(reader, "close");
  expect(read(at("copy"))).toHaveLength(200_000);
});

it("writes to an open file from where that stands, and to a socket that fills up", () => {
  const at = scratch();
  const file = fs.openSync(at("log"), "w");
  fs.symlinkSync(`/dev/fd/${file}`, at("stdout"));
  fs.writeSync(file, "before ");
  writeFileWhole(at("stdout"), "between");
  fs.writeSync(file, " after");
  fs.closeSync(file);
  expect(read(at("log"))).toBe("before between after");

  const body = `console.log("start"); writeFileWhole("/dev/fd/1", "x".repeat(3e6));`;
  expect(spawnSync(process.execPath, program(body), { maxBuffer: 4e6 }).stdout).toHaveLength(3e6 + 6);
});

it.each(["SIGINT", "SIGTERM"])(
  "lets %s end a program mid-write, and leaves no temporary file",
  async (signal) => {
    const at = scratch();
    fs.writeFileSync(at("file"), "old");
    // The draft stays open, since the program never returns to its event loop.
    const body = `writeFileWholeInBackground(process.argv[1], [Buffer.from("new")]);
    console.log();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60000);`;
    const child = spawn(process.execPath, [...program(body), at("file")], { detached: true });
    await once(child.stdout, "data");
    expect(fs.readdirSync(at())).toHaveLength(2);
    // A terminal signals the whole group.
    process.kill(-child.pid, signal);
    expect(await once(child, "close")).toEqual([null, signal]);
    expect([fs.readdirSync(at()), read(at("file"))]).toEqual([["file"], "old"]);
  },
);
