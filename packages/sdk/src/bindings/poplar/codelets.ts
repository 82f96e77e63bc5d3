/** `Graph::addCodelets`, which compiles with popc. */
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compileCodelets, loadCodelets } from "@emu/popc";
import type { Graph } from "@emu/poplar";
import { temporaryIn } from "@emu/poplar/internal";
import type { Bindings } from "../../common/bindings.js";
import type { OutputStream } from "../standard-types.js";

/** Returns whether any vertex was new. As in Poplar, adding a file again does nothing. */
function addFiles(
  graph: Graph,
  paths: string[],
  flags: string,
  output?: OutputStream,
  areObjects = false,
): boolean {
  const objects = paths.filter((path) => areObjects || /\.gp$/i.test(path));
  const sources = paths.filter((path) => !objects.includes(path));
  const compiled = sources.length > 0 || objects.length === 0 ? [compileCodelets(sources, { flags })] : [];
  for (const { warnings } of compiled.filter((codelets) => codelets.warnings !== ""))
    if (output) output.write(warnings);
    else console.warn(warnings.trimEnd());
  const isNew = (types: Iterable<{ name: string }>): boolean =>
    [...types].some(({ name }) => !graph.hasCodelet(name));
  const added = [...compiled, ...objects.map((path) => loadCodelets(path))].filter(isNew);
  graph.addCodelets(...added);
  return added.length > 0;
}

export const CODELETS: Bindings = {
  calls: {
    "poplar::Graph.addCodelets": (
      graph: Graph,
      path: string,
      type: string,
      flags: string,
      output?: OutputStream,
    ) => addFiles(graph, [path], flags, output, type === "Object"),
    "poplar::Graph.addCodeletFiles": addFiles,
    "poplar::Graph.addCodeletSource": (
      graph: Graph,
      source: string,
      flags: string,
      output?: OutputStream,
    ) => {
      const folder = temporaryIn(tmpdir());
      mkdirSync(folder, { mode: 0o700 });
      try {
        writeFileSync(join(folder, "codelets.cpp"), source);
        addFiles(graph, [join(folder, "codelets.cpp")], flags, output);
      } finally {
        rmSync(folder, { recursive: true });
      }
    },
  },
};
