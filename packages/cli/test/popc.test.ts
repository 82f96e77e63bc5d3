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

test("emu popc does not write over its input", async () => {
  const path = folderOf({ "idle.cpp": SOURCE });
  expect((await emu(["popc", path("idle.cpp"), "-o", path("idle.cpp")])).status).toBe(2);
});
