import { readFileSync } from "node:fs";
import { hasCompiler, loadCodelets } from "@emu/popc";
import { expect, test } from "vitest";
import { emu, folderOf, spawnEmu } from "./emu.js";

const SOURCE = "#include <poplar/Vertex.hpp>\nstruct NAME : poplar::Vertex { void compute() {} };\n";

test("emu popc writes a file that loads, or clang's message", async ({ skip }) => {
  skip(!hasCompiler(), "needs clang");
  const path = folderOf({ "idle.cpp": SOURCE });
  expect(spawnEmu(["popc", "idle.cpp", "-O3", "-DNAME=Idle", "--target", "ipu2"], path())).toMatchObject({
    status: 0,
    stdout: "Idle\n",
  });
  expect([...loadCodelets(path("idle.gp"))].map(({ name }) => name)).toEqual(["Idle"]);
  const failed = await emu(["popc", path("idle.cpp"), "-D", "NAME=1", "-o", path("bad.gp")]);
  expect(failed).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^error \[compile-failed\]: .*idle\.cpp:2:/),
  });
});

test("emu popc takes a Makefile's command, and writes a rule for Make", async ({ skip }) => {
  skip(!hasCompiler(), "needs clang");
  const path = folderOf({ "idle.cpp": SOURCE, "my name.h": "#define NAME Idle", "fast.S": "" });
  const flags = ["-c", "-g", "-O", "3", "-X", "-funroll-loops", "-target", "cpu,ipu2", "-MMD", "-MP"];
  expect(
    spawnEmu(["popc", ...flags, "-include", "my name.h", "-W", "idle.cpp", "fast.S", "-o", "out.gp"], path()),
  ).toMatchObject({ status: 0, stdout: "Idle\n", stderr: expect.stringContaining("fast.S is assembly") });
  expect(readFileSync(path("out.d"), "utf8")).toMatch(
    /^out\.gp: \S+idle\.cpp \S+fast\.S (\S+my\\ name\.h)\n\1:\n$/,
  );
  expect((await emu(["popc", "-M", "-MT", "all", path("idle.cpp")])).stdout).toBe(
    `all: ${path("idle.cpp")}\n`,
  );
});

test("emu popc answers what build scripts ask", async () => {
  expect((await emu(["popc", "--version"])).stdout.split(" ")[2]).toBe("3.4.0");
  expect((await emu(["popc", "--list-targets"])).stdout).toBe("ipu1,ipu2,ipu21\n");
});

test("emu popc refuses a wrong call", async () => {
  const source = folderOf({ "idle.cpp": SOURCE })("idle.cpp");
  for (const args of [[], ["missing.cpp"], [source, "-I"], [source, "-fplugin=x"], [source, "-MF", source]])
    expect((await emu(["popc", ...args])).status).toBe(2);
});

test("emu popc does not write over its input", async () => {
  const path = folderOf({ "idle.cpp": SOURCE });
  expect((await emu(["popc", path("idle.cpp"), "-o", path("idle.cpp")])).status).toBe(2);
});
