import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { build, describeWithSdk, enabled, newFolder, PROGRAMS, run } from "./support.js";

const lineOf = (text) =>
  readFileSync(join(PROGRAMS, "process.cpp"), "utf8")
    .split("\n")
    .findIndex((line) => line.includes(text)) + 1;
const hasGdb = spawnSync("gdb", ["--version"]).status === 0;

describeWithSdk("a program and its server", () => {
  let program = "";
  beforeAll(() => {
    program = build("process.cpp", ["-g", "-fopenmp"]);
  });

  test("what the emulator prints keeps its place among the program's output", () =>
    expect(run([program, "print"])).toMatchObject({ status: 0, stderr: "before\nx: 7\nafter\n" }));

  test("a static object's destructor may call Poplar", () =>
    expect(run([program, "late"])).toMatchObject({ status: 0, stderr: "late: 7\n" }));

  test("the environment turns on the report, which names C++ lines, in the program's current folder", () => {
    const folder = newFolder();
    const env = { POPLAR_ENGINE_OPTIONS: '{"autoReport.all":"true"}' };
    expect(run([program, "folder", folder], { env })).toMatchObject({ status: 0, stderr: "" });
    const { debug } = JSON.parse(readFileSync(join(folder, "profile.json"), "utf8"));
    expect(debug.find(({ name }) => name === "x").location).toEqual({
      file: "process.cpp",
      line: lineOf('"x");'),
    });
    expect(debug.filter(({ location }) => location.file !== "process.cpp")).toEqual([]);
    expect(readFileSync(join(folder, "report.html"), "utf8")).toContain("process.cpp");
  });

  test("a batched call's error fails the program at its end, or at once with EMU_SYNC", () => {
    const blame = `process.cpp:${lineOf("x[i];")}: `;
    expect(run([program, "batch"])).toMatchObject({
      status: 1,
      stdout: "no exception\n",
      stderr: expect.stringContaining(`error: ${blame}`),
    });
    expect(run([program, "batch"], { env: { EMU_SYNC: "1" } })).toMatchObject({
      status: 0,
      stdout: expect.stringContaining(`index_error: ${blame}`),
    });
  });

  test("OpenMP's threads build one graph", () =>
    expect(run([program, "openmp"])).toMatchObject({ status: 0, stdout: "[15000,20000)\n" }));

  test("the server forgets what the program drops: two million results pass through a small heap", () =>
    expect(run([program, "many-calls"], { env: { NODE_OPTIONS: "--max-old-space-size=48" } })).toMatchObject({
      status: 0,
      stderr: "",
    }));

  test("a callback may end the program", () =>
    expect(run([program, "exit-in-callback"])).toMatchObject({ status: 5, stderr: "" }));

  test("a signal's handler may end the program during a run", () =>
    expect(run([program, "exit-in-handler"])).toMatchObject({ status: 6, stderr: "" }));

  test("the program may end while another thread runs an engine", () => {
    for (let i = 0; i < 8; i++)
      expect(run([program, "thread-in-callback"])).toMatchObject({ status: 0, stderr: "" });
  });

  test("the server holds none of the program's pipes open", () =>
    expect(run([program, "pipe"]).status).toBe(0));

  test("a buffer that is not the program's is an exception", () =>
    expect(run([program, "bad-buffer"]).stdout).toMatch(/not the program's memory.*\[invalid-argument\]/));

  test("a forked child is refused, and leaves its parent's server alone", () =>
    expect(run([program, "fork"])).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^system_runtime_error: A forked .*\nno exception\n$/),
    }));

  test.runIf(hasGdb)(
    `gdb stops at the line that throws${hasGdb ? "" : " (skipped: there is no gdb)"}`,
    () => {
      const { stdout } = run([
        "gdb",
        "-batch",
        "-ex",
        "set startup-with-shell off",
        "-ex",
        "catch throw",
        "-ex",
        "run",
        "-ex",
        "bt",
        "--args",
        program,
        "uncaught",
      ]);
      expect(stdout).toMatch(new RegExp(`main .* at process.cpp:${lineOf("x.reshape({7})")}\\n`));
    },
  );

  describe.runIf(process.platform === "linux")("on Linux", () => {
    test("the server's death is an exception, at every later call too", () => {
      const { status, stdout } = run([program, "server-dies"]);
      expect(status).toBe(0);
      expect(stdout.match(/^system_runtime_error: .*signal "Killed".*\[server-ended\]$/gm)).toHaveLength(2);
    });

    test("the program's death ends a server that is deep in a run", async () => {
      const child = spawn(...enabled([program, "endless"]));
      const stat = `/proc/${Number(await once(child.stdout, "data"))}/stat`;
      // Where nothing reaps orphans, a process that has ended stays as a zombie.
      const isAlive = () => existsSync(stat) && !/\) Z /.test(readFileSync(stat, "utf8"));
      await vi.waitFor(() => expect(readFileSync(stat, "utf8")).toMatch(/\) R /), 60_000);
      child.kill("SIGKILL");
      await vi.waitFor(() => expect(isAlive()).toBe(false), 60_000);
    });
  });
});
