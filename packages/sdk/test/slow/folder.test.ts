import { cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterEach, beforeAll, expect, test, vi } from "vitest";
import { PACKAGE_FOLDER, readSources } from "../../src/folder/sources.js";
import { writeSdk } from "../../src/index.js";
import { describeWithSdk, newFolder, PROGRAMS, run, SDK } from "./support.js";

afterEach(() => vi.unstubAllEnvs());

describeWithSdk("writeSdk", () => {
  test("with no compiler, writes a folder for Python and says what to install", async () => {
    const folder = newFolder();
    vi.stubEnv("PATH", folder);
    vi.stubEnv("CXX", "");
    const warnings = [];
    await writeSdk(folder, { onWarning: (message) => warnings.push(message) });
    expect(warnings).toEqual([
      expect.stringMatching(/no c\+\+, g\+\+ or clang\+\+ on PATH.*apt install g\+\+/),
    ]);
    vi.unstubAllEnvs();
    expect(
      run(["sh", "-c", 'ls "$PYTHONPATH/popart"'], { sdk: folder, env: { PYTHONPATH: "" } }).stdout,
    ).toContain("_opsets.py");
  });

  test("refuses a compiler that is named and does not run, and writes nothing", async () => {
    const folder = newFolder();
    vi.stubEnv("CXX", "absent++ -m64");
    await expect(writeSdk(join(folder, "sdk"))).rejects.toThrow('"absent++ -m64" does not run');
    expect(readdirSync(folder)).toEqual([]);
  });

  test("leaves a folder as it was when the compiler fails", async () => {
    const [earlier, parent] = [newFolder(), newFolder()];
    cpSync(SDK, earlier, { recursive: true });
    vi.stubEnv("CXXFLAGS", "--no-such-flag");
    for (const folder of [earlier, join(parent, "a", "b")])
      await expect(writeSdk(folder)).rejects.toMatchObject({
        code: "compile-failed",
        message: expect.stringContaining("no-such-flag"),
      });
    expect(readdirSync(earlier, { recursive: true })).toEqual(readdirSync(SDK, { recursive: true }));
    expect(readdirSync(parent)).toEqual([]);
  });

  test("refuses a folder of the user's own, a file, and a path that no search path can hold", async () => {
    const folder = newFolder();
    writeFileSync(join(folder, "enable.sh"), "# Mine\n");
    for (const path of [folder, join(folder, "enable.sh")])
      await expect(writeSdk(path)).rejects.toMatchObject({ code: "write-failed" });
    await expect(writeSdk(join(folder, "a:b"))).rejects.toMatchObject({ code: "invalid-argument" });
    expect(readdirSync(folder)).toEqual(["enable.sh"]);
  });

  test("enable.sh brings the emu command to any folder", () => {
    expect(run(["emu", "report", "--help"], { cwd: newFolder() }).stdout).toContain("emu report");
  });

  test("enable.sh may be sourced twice, by a strict shell", () => {
    const script = 'set -eu; . "$POPLAR_SDK_ENABLED/enable.sh"; echo "$LIBRARY_PATH"';
    expect(run(["sh", "-c", script], { env: { LIBRARY_PATH: "" } }).stdout).toBe(`${SDK}/lib\n`);
  });

  test.each(["c++11", "c++20"])(
    "the headers are clean %s, and a header includes what it needs",
    (standard) => {
      const headers = [...readSources().include.keys()];
      const strict = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"];
      const source = join(newFolder(), "all.cpp");
      // -I, since a compiler is silent about the headers on its search path. Reversed, a header has no help from before.
      writeFileSync(
        source,
        (standard === "c++11" ? headers : headers.toReversed())
          .map((path) => `#include <${path}>\n`)
          .join(""),
      );
      const words = [
        "env",
        "-u",
        "CPLUS_INCLUDE_PATH",
        "c++",
        `-std=${standard}`,
        ...strict,
        "-I",
        join(SDK, "include"),
      ];
      expect(run([...words, "-fsyntax-only", source])).toMatchObject({ status: 0, stderr: "" });
    },
  );
});

describeWithSdk("a stale SDK", () => {
  // A copy of this package, which a test may change or remove.
  const places = { copy: "", sdk: "", program: "" };
  beforeAll(async () => {
    places.copy = join(newFolder(), "sdk");
    for (const part of [
      "package.json",
      "server.js",
      "python-server.js",
      "client",
      "python",
      "dist",
      "include",
    ])
      cpSync(join(PACKAGE_FOLDER, part), join(places.copy, part), { recursive: true });
    symlinkSync(join(PACKAGE_FOLDER, "node_modules"), join(places.copy, "node_modules"));
    // The new SDK replaces an earlier one.
    places.sdk = newFolder();
    cpSync(SDK, places.sdk, { recursive: true });
    writeFileSync(join(places.sdk, "include", "old.hpp"), "");
    const script = `const { writeSdk } = await import(process.argv[1]); await writeSdk(process.argv[2]);`;
    const entry = pathToFileURL(join(places.copy, "dist", "index.js")).href;
    const written = run([process.execPath, "--input-type=module", "-e", script, entry, places.sdk], {
      env: { CXXFLAGS: "-O0 -std=c++11 -fvisibility=hidden" },
    });
    expect(written).toMatchObject({ status: 0, stderr: "" });
    places.program = join(newFolder(), "process");
    run(["c++", join(PROGRAMS, "process.cpp"), "-o", places.program, "-lpoplar"], places);
  });
  const advice = () => `Run \`emu sdk "${places.sdk}"\`, and then build the program again. [stale-sdk]`;

  test("was whole when written over an earlier one", () => {
    expect(existsSync(join(places.sdk, "include", "old.hpp"))).toBe(false);
    expect(run([places.program, "print"], places).status).toBe(0);
  });

  test("says what to do once emu has changed", () => {
    const header = join(places.copy, "include", "poplar", "Graph.hpp");
    writeFileSync(header, `${readFileSync(header, "utf8")}\n`);
    expect(run([places.program, "print"], places).stderr).toContain(
      `another version of emu made the folder. ${advice()}`,
    );
  });

  test("says what to do once emu is gone: when sourced, and when run", () => {
    rmSync(places.copy, { recursive: true });
    expect(run(["true"], places)).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^error \[stale-sdk\]: .*server.js is gone.*Run: emu sdk /),
    });
    const words = ["env", `LD_LIBRARY_PATH=${places.sdk}/lib`, places.program, "print"];
    expect(run(words).stderr).toContain(`server.js" is gone. ${advice()}`);
  });
});
