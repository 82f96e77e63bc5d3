/** Whole programs, each run as a user would run it: in a new process, timed from its start to its end. */
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { REPOSITORY } from "@emu/testing";
import type { Benchmark, Group, Side } from "../benchmark.js";
import { command, node } from "../processes.js";

function compare(name: string, ...sides: Side<undefined>[]): Benchmark<undefined> {
  return { name, prepare: async () => undefined, sides, tolerance: { absolute: 0 } };
}

/** A benchmark whose sides are given the path of the C++ program `file`, built against a new SDK. */
function compareCpp(name: string, file: string, ...sides: Side<string>[]): Benchmark<string> {
  async function prepare(): Promise<string> {
    const [{ writeSdk }, { cacheFolder }] = await Promise.all([
      import("@emu/sdk"),
      import("@emu/poplar/internal"),
    ]);
    const [sdk, program] = [join(cacheFolder("bench"), "sdk"), join(cacheFolder("bench"), name)];
    await writeSdk(sdk);
    const source = join(REPOSITORY, "tools", "bench", "programs", file);
    const paths = [`-I${sdk}/include`, `-L${sdk}/lib`, `-Wl,-rpath,${sdk}/lib`];
    execFileSync("c++", ["-O2", source, ...paths, "-lpoplar", "-o", program]);
    return program;
  }
  return { name, prepare, sides, tolerance: { absolute: 0 } };
}

const PLANNED = join(REPOSITORY, "docs", "dist", "planned-matrix-vector.js");

export const scale: Group = {
  name: "scale",
  title:
    "The planned matrix-vector example, whole process: ten times the rows, on ten IPUs, against the original",
  cold: true,
  benchmarks: [
    compare(
      "planned-matrix-vector",
      node("800,000 vertices", async () => [PLANNED, "100000", "1000", "10"]),
      node("80,000 vertices", async () => [PLANNED]),
    ),
  ],
};

const FULL_TILES = join(REPOSITORY, "tools", "bench", "programs", "full-tiles.mjs");

export const fullTiles: Group = {
  name: "pod",
  title: "440 KiB on every tile, whole process. Sixteen IPUs need a host with 14 GiB",
  cold: false,
  benchmarks: [
    compare(
      "full-tiles",
      ...[16, 4].map((ipus) => node(`${ipus} IPUs`, async () => [FULL_TILES, String(ipus)])),
    ),
  ],
};

export const cppHost: Group = {
  name: "cpp-host",
  title:
    "The planned matrix-vector example, whole process: C++ against TypeScript. C++'s memory is its server's",
  cold: true,
  benchmarks: [
    compareCpp(
      "cpp-matrix-vector",
      "planned-matrix-vector.cpp",
      command("C++", async (program) => [program]),
      node("TypeScript", async () => [PLANNED]),
    ),
  ],
};

export const cppCalls: Group = {
  name: "cpp-calls",
  title: "A C++ program's calls, whole process. The memory is the server's",
  cold: true,
  benchmarks: [
    compareCpp(
      "cpp-many-calls",
      "many-calls.cpp",
      ...[1_000_000, 100_000, 3_000_000].map((calls) =>
        command(`${calls.toLocaleString("en")} calls`, async (program: string) => [program, String(calls)]),
      ),
    ),
  ],
};
