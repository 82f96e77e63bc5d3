import { deepStrictEqual } from "node:assert";
import fc from "fast-check";
import { expect } from "vitest";
import { compileGraph, Engine, Executable, Graph, PoplarError, Sequence, Target } from "../src/index.js";
import { scramble } from "../src/kernel/random.js";

export const graphOf = (tiles = 4, ipus = 1) =>
  new Graph(Target.createIPUTarget(ipus, "ipu2", { tilesPerIPU: tiles }));

/** A variable on one tile. */
export function variable(graph, type, shape, tile = 0, name = "") {
  const tensor = graph.addVariable(type, shape, name);
  graph.setTileMapping(tensor, tile);
  return tensor;
}

/** A constant on one tile. */
export function constant(graph, type, values, tile = 0) {
  const tensor = graph.addConstant(type, Array.isArray(values) ? [values.length] : [], values);
  graph.setTileMapping(tensor, tile);
  return tensor;
}

/** Adds one vertex in a compute set of its own. */
export function oneVertex(graph, type, connections, tile = 0) {
  const cs = graph.addComputeSet("cs");
  graph.setTileMapping(graph.addVertex(cs, type, connections), tile);
  return cs;
}

/** An executable after saving and opening. Its data must be plain, and must all survive. */
export function reopened(executable) {
  const { vertexTypes, ...data } = executable.parts;
  const saved = Executable.deserialize(executable.serialize(), { codelets: vertexTypes });
  deepStrictEqual(
    { ...saved.parts, vertexTypes },
    { ...structuredClone(data), vertexTypes, isFromFile: true },
  );
  deepStrictEqual(saved.parts.compiled, data.compiled);
  return saved;
}

let handles = 0;

/** Runs steps unchecked, and checked from the saved executable, which must agree. Returns each tensor's elements. */
export function run(graph, steps, tensors, options = {}) {
  const names = tensors.map((tensor) => {
    graph.createHostRead(`read ${handles}`, tensor);
    return `read ${handles++}`;
  });
  const executable = compileGraph(graph, new Sequence(steps), options);
  const [unchecked, checked] = [false, true].map((check) => {
    const engine = new Engine(check ? reopened(executable) : executable, { check });
    engine.run();
    const result = {
      outputs: names.map((name) => [...engine.readTensor(name)]),
      profile: engine.getProfile(),
    };
    engine.dispose();
    return result;
  });
  expect(checked).toEqual(unchecked);
  return unchecked.outputs;
}

export function thrownBy(action) {
  try {
    action();
  } catch (error) {
    if (error instanceof PoplarError) return error;
    throw error;
  }
  throw new Error("Nothing was thrown.");
}

/** Runs `check` on many seeded streams of choices; `below(n)` is the next one, from 0 up to n. */
export function forManyChoices(seed, numRuns, check) {
  const property = fc.property(fc.noBias(fc.nat()), (key) => {
    let counter = 0;
    check((limit) => scramble(scramble(counter++) ^ key) % limit);
  });
  fc.assert(property, { seed, numRuns, endOnFailure: true });
}
