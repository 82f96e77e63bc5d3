import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Engine, Execute, PoplarError } from "@emu/poplar";
import { afterAll, describe } from "vitest";
import { compileCodelets, hasCompiler } from "../src/index.js";

export const codelet = (name) => fileURLToPath(new URL(`codelets/${name}`, import.meta.url));

/** A suite that needs clang. It gets an empty folder, and a `compileCodelets` that keeps its cache there. */
export function describeWithClang(title, suite, canRun = true) {
  const isReady = hasCompiler();
  describe.runIf(isReady && canRun)(
    isReady ? title : `${title} (skipped: there is no clang for WebAssembly)`,
    () => {
      const folder = isReady && canRun ? mkdtempSync(join(tmpdir(), "popc-test-")) : "";
      afterAll(() => rmSync(folder, { recursive: true }));
      suite(
        (paths, options = {}) =>
          compileCodelets(paths, { cacheDirectory: join(folder, "cache"), ...options }),
        folder,
      );
    },
  );
}

export function onTile(graph, type, shape, tile, values = undefined) {
  const tensor = graph.addVariable(type, shape, "data");
  graph.setTileMapping(tensor, tile);
  if (values) graph.setInitialValue(tensor, values);
  return tensor;
}

/** A compute set with a vertex for each [tile, connections]. */
export function execute(graph, name, vertices) {
  const cs = graph.addComputeSet("cs");
  for (const [tile, connections] of vertices)
    graph.setTileMapping(graph.addVertex(cs, name, connections), tile);
  return new Execute(cs);
}

/** Runs a program, and returns what it printed and what it threw. */
export function attempt(graph, program, options = {}) {
  const engine = new Engine(graph, program, options);
  const printed: string[] = [];
  engine.setPrintTensorStream({ write: (line) => printed.push(line.trimEnd()) });
  const error = thrownBy(() => engine.run());
  engine.dispose();
  return { printed, error };
}

export function thrownBy(action) {
  try {
    action();
  } catch (error) {
    if (error instanceof PoplarError) return error;
    throw error;
  }
}

/** `file:line` of the line of a codelet that ends with a comment. */
export function lineMarked(file, comment) {
  const line = readFileSync(file, "utf8")
    .split("\n")
    .findIndex((text) => text.endsWith(`// ${comment}`));
  if (line < 0) throw new Error(`No line ends with "${comment}".`);
  return `${file}:${line + 1}`;
}
