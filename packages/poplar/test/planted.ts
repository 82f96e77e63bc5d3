import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import {
  compileGraph,
  defineVertex,
  Engine,
  Execute,
  FLOAT,
  Input,
  Output,
  SanitizerError,
  Sequence,
  Vector,
} from "../src/index.js";
import { graphOf, oneVertex, reopened, thrownBy, variable } from "./support.js";

/** A variable on one tile that starts with values. */
export function given(graph, type, values, name = "x", tile = 0) {
  const tensor = variable(graph, type, [values.length], tile, name);
  graph.setInitialValue(tensor, values);
  return tensor;
}

export const execute = (graph, type, connections) => new Execute(oneVertex(graph, type, connections));

export function runChecked(build, options = {}, tiles = 4) {
  const graph = graphOf(tiles);
  const executable = compileGraph(graph, new Sequence([build(graph)].flat()), { check: true, ...options });
  new Engine(reopened(executable)).run();
}

export function findingsOf(build, options = {}, tiles = 4) {
  const error = thrownBy(() => runChecked(build, options, tiles));
  if (!(error instanceof SanitizerError)) throw error;
  return error.findings;
}

export const sourceAt = ({ file, line }) => readFileSync(file, "utf8").split("\n")[line - 1];

/**
 * `build(graph, bug)` makes a program with a bug, and its correct twin. The first must have just the finding that is
 * expected, on a line that holds `at`; the second must have none.
 */
export function plant(title, { at, ...expected }, build, options = {}) {
  it(`${expected.code}: ${title}`, () => {
    const findings = findingsOf((graph) => build(graph, true), options);
    expect(findings).toMatchObject([expected]);
    if (at) expect(sourceAt(findings[0].location)).toContain(at);
    runChecked((graph) => build(graph, false), options);
  });
}

export const FOUR = [1, 2, 3, 4];

export const unary = (compute, type = FLOAT, kind = "vertex") =>
  defineVertex({
    name: "Unary",
    kind,
    fields: { in: Input(Vector(type)), out: Output(Vector(type)) },
    compute,
  });

/** A vertex from the variable x to the variable y. */
export const apply = (graph, compute, { type = FLOAT, kind = "vertex", values = FOUR } = {}) =>
  execute(graph, unary(compute, type, kind), {
    in: given(graph, type, values),
    out: variable(graph, type, [values.length], 0, "y"),
  });

export function copy(v) {
  for (let i = 0; i < v.out.length; i++) v.out[i] = v.in[i];
}
