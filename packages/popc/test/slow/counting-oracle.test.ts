import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { seededRandom } from "@emu/testing";
import { expect, it } from "vitest";
import { countCycles } from "../../src/cycles/counting.js";
import { allStretches, stretchesOf } from "../../src/cycles/stretches.js";
import { weighProbes } from "../../src/cycles/weights.js";
import { parseFlags } from "../../src/flags.js";
import { CODE_FLAGS, Frontend } from "../../src/frontend.js";
import { ADD_COUNT, withHooks, withoutAliasTags } from "../../src/hooks.js";
import { CallGraph } from "../../src/ir/calls.js";
import { Module, rewrite } from "../../src/ir/module.js";
import { Model } from "../../src/model/model.js";
import { placeProbes, probeOf } from "../../src/model/probes.js";
import { Passes } from "../../src/passes.js";
import { findClang } from "../../src/toolchain.js";
import { codelet, describeWithClang } from "../support.js";

const FILE = codelet("shapes.cpp");
const SHAPES = [...readFileSync(FILE, "utf8").matchAll(/^SHAPE\((\w+)\)/gm)].map((match) => match[1]);
const COUNTER = `
unsigned long long __attribute__((address_space(1))) __emu_count;
double takeCount(void) { double count = __emu_count; __emu_count = 0; return count; }`;

/** The oracle runs the model itself, with each stretch adding its own cycles. */
function countInModel(model) {
  for (const each of model.functions) {
    const stretches = stretchesOf(each, (name) => model.module.functions.has(name));
    const adds = stretches.flatMap(({ cycles, probes }) => probes.map((_, i) => (i === 0 ? cycles * 6 : 0)));
    rewrite({ blocks: each.order }, (line) => (probeOf(line) ? ADD_COUNT.call(adds.shift()) : line));
  }
}

describeWithClang("counting in the source", (_, folder) => {
  it.each(["-O1", "-O2", "-O3"])("comes close to counting in the model, at %s", (level) => {
    const clang = findClang(undefined);
    const frontend = new Frontend(clang, parseFlags(level));
    const source = new Module(frontend.emitIr(frontend.preprocess(FILE), "", folder).ir);
    const calls = new CallGraph(source);
    placeProbes(source, calls);
    const model = new Model(source, SHAPES, level, new Passes(clang, folder));
    countCycles(source, weighProbes(allStretches(model)), calls.recursive(), new Set());
    countInModel(model);

    const [counted, oracle] = [source, model.module].map((module) => {
      writeFileSync(join(folder, "code.ll"), withHooks(withoutAliasTags(module)));
      writeFileSync(join(folder, "counter.c"), COUNTER);
      const exports = [...SHAPES, "takeCount", "ints", "floats"].map((name) => `-Wl,--export=${name}`);
      const link = ["-nostartfiles", "-Wl,--no-entry", ...exports, "-o", "code.wasm"];
      clang.check([...CODE_FLAGS, "-O1", "-w", "code.ll", "counter.c", ...link], folder);
      return new WebAssembly.Instance(new WebAssembly.Module(readFileSync(join(folder, "code.wasm"))))
        .exports;
    });
    const random = seededRandom(14);
    const below = (limit) => Math.floor(random() * limit);
    const errors = [];
    for (const shape of SHAPES)
      for (let trial = 0; trial < 8; trial++) {
        const n = 200 + below(800);
        const ints = Uint32Array.from({ length: 4096 }, () => below(1000));
        const floats = Float32Array.from({ length: 4096 }, () => below(2000) / 1000 - 1);
        const [got, wanted] = [counted, oracle].map((code) => {
          new Uint32Array(code.memory.buffer, code.ints.value).set(ints);
          new Float32Array(code.memory.buffer, code.floats.value).set(floats);
          code[shape](code.ints.value, code.floats.value, n);
          return code.takeCount();
        });
        errors.push(Math.abs(got / wanted - 1));
      }
    // Weights that add up cannot follow a loop that is unswitched on two conditions, nor recursion that becomes a loop.
    errors.sort((a, b) => a - b);
    expect(errors[errors.length / 2]).toBeLessThan(0.005);
    expect(errors.at(-1)).toBeLessThan(0.15);
  });
});
