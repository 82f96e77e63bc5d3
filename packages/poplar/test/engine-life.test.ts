import { spawnSync } from "node:child_process";
import { describe, expect, it } from "vitest";
import { Copy, Engine, FLOAT, Graph, IPUModel, Sequence, VariableMappingMethod } from "../src/index.js";
import { acquireMemory, releaseMemory } from "../src/runtime/memory-pool.js";
import { graphOf, variable } from "./support.js";

describe("engines on one device", () => {
  const newDevice = () => Object.assign(new IPUModel(), { tilesPerIPU: 4 }).createDevice();

  function engines() {
    const warnings = [];
    const graph = graphOf(2);
    const x = variable(graph, FLOAT, [1]);
    graph.createHostWrite("x", x);
    graph.createHostRead("x", x);
    const make = () => new Engine(graph, new Sequence(), { onWarning: (message) => warnings.push(message) });
    return { a: make(), b: make(), device: newDevice(), warnings };
  }

  it.each([
    ["is loaded again", (engine, device) => engine.load(device)],
    ["runs", (engine) => engine.run()],
    ["is read", (engine) => engine.readTensor("x")],
  ])("warn when the one that was displaced %s, and keep its values", (_, goOn) => {
    const { a, b, device, warnings } = engines();
    a.load(device);
    a.writeTensor("x", [5]);
    b.loadAndRun(device.createVirtualDevice(2));
    expect(warnings).toEqual([]);
    goOn(a, device);
    expect(warnings).toEqual([expect.stringContaining("an IPU would have lost them")]);
    expect([...a.readTensor("x")]).toEqual([5]);
    expect(warnings).toHaveLength(1);
  });

  it("say nothing where nothing would be lost", () => {
    const { a, b, device, warnings } = engines();
    a.load(device);
    b.load(device);
    a.loadAndRun(device);
    a.loadAndRun(device);
    b.loadAndRun(newDevice());
    a.run();

    const graph = graphOf(2);
    const copy = new Copy(graph.addHostToDeviceFIFO("in", FLOAT, 1), variable(graph, FLOAT, [1]));
    const streamed = new Engine(graph, copy, { onWarning: (message) => warnings.push(message) });
    streamed.connectStream("in", [1]);
    streamed.loadAndRun(device);
    engines().a.load(device);
    streamed.loadAndRun(device);
    expect(warnings).toEqual([]);
  });
});

const MB = 2 ** 20;
const isLinux = process.platform === "linux";

it.runIf(isLinux).each([1, 2])("gives back the memory of an engine on %i threads at dispose", (threads) => {
  const graph = new Graph();
  const x = graph.addVariable(FLOAT, [24 * MB], VariableMappingMethod.LINEAR);
  graph.createHostWrite("x", x);
  const engine = new Engine(graph, new Sequence(), { threads });
  const values = new Float32Array(24 * MB);
  engine.writeTensor("x", values);
  const before = process.memoryUsage.rss();
  engine.dispose();
  expect(before - process.memoryUsage.rss()).toBeGreaterThan(0.8 * values.byteLength);
});

it("hands on a pooled memory as zeros, whether its pages were kept or given back", () => {
  for (const bytes of [MB, 2 * MB, 70 * MB, MB, 70 * MB, 2 * MB, MB, 2 * MB]) {
    const memory = acquireMemory(bytes, true);
    const samples = [0, MB - 1, bytes / 2, bytes - 1];
    const view = new Uint8Array(memory.buffer);
    expect(samples.map((at) => view[at])).toEqual([0, 0, 0, 0]);
    for (const at of samples) view[at] = 1;
    releaseMemory(memory);
  }
});

it.runIf(isLinux && process.arch === "x64")("blames a limit on address space, with advice that works", () => {
  const script = `import * as P from "@emu/poplar";
    try { new P.Engine(new P.Graph(), new P.Sequence()).run(); console.log("ran"); } catch (error) { console.log(error.message); }`;
  const run = (NODE_OPTIONS) =>
    spawnSync("/bin/sh", ["-c", 'ulimit -v 8000000; exec "$0" --input-type=module', process.execPath], {
      input: script,
      encoding: "utf8",
      env: { ...process.env, NODE_OPTIONS },
    }).stdout;
  const advice = /7\.6 GiB of address space \(ulimit -v\).*NODE_OPTIONS=(.*)\.\n/.exec(run(""));
  expect(run(advice[1])).toBe("ran\n");
});
