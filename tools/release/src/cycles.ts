/** Finds import cycles among a package's folders, or among files. Imports of types count, and so do dynamic ones. */
import { posix } from "node:path";
import ts from "typescript-api";
import type { Source } from "./packages.js";
import { nodesOf, parse } from "./syntax.js";

interface Import {
  readonly from: string;
  readonly to: string;
}
/** For each part, the parts that it imports, and the imports that do so. */
type Graph = Map<string, Map<string, Import[]>>;

const IMPORTS_SHOWN = 5;

function importsOf(sources: readonly Source[]): Import[] {
  const stem = (path: string): string => path.replace(/\.\w+$/, "");
  const files = new Map(sources.map(({ path }) => [stem(path), path]));
  return sources.flatMap((source) =>
    nodesOf(parse(source))
      .filter(ts.isStringLiteral)
      .filter(({ text }) => /^\.\.?\/.*\.js$/.test(text))
      .flatMap(({ text }) => {
        const to = files.get(stem(posix.join(posix.dirname(source.path), text)));
        return to ? { from: source.path, to } : [];
      }),
  );
}

/** The parts from `start` to `end`, both included. */
function shortestPath(graph: Graph, start: string, end: string): string[] | undefined {
  const paths = new Map([[start, [start]]]);
  for (const [part, path] of paths)
    for (const next of graph.get(part)?.keys() ?? []) if (!paths.has(next)) paths.set(next, [...path, next]);
  return paths.get(end);
}

function describe(graph: Graph, cycle: readonly string[]): string {
  const lines = cycle.flatMap((part, i) => {
    const imports = graph.get(part)?.get(cycle[(i + 1) % cycle.length]) ?? [];
    const shown = imports.slice(0, IMPORTS_SHOWN).map(({ from, to }) => `  ${from} imports ${to}`);
    return imports.length > shown.length ? [...shown, `  and ${imports.length - shown.length} more`] : shown;
  });
  return [[...cycle, cycle[0]].join(" → "), ...lines].join("\n");
}

/** Describes the shortest cycle through each import that leaves a part which `matters`. */
function findCycles(
  sources: readonly Source[],
  partsOf: (edge: Import) => [string, string],
  matters: (part: string) => boolean,
): string[] {
  const graph: Graph = new Map();
  for (const edge of importsOf(sources)) {
    const [from, to] = partsOf(edge);
    const edges = graph.get(from) ?? new Map<string, Import[]>();
    graph.set(from, edges.set(to, [...(edges.get(to) ?? []), edge]));
  }
  const cycles = new Map<string, string[]>();
  for (const [from, edges] of graph)
    for (const to of matters(from) ? edges.keys() : []) {
      const cycle = shortestPath(graph, to, from);
      if (cycle) cycles.set(cycle.toSorted().join(), [from, ...cycle.slice(0, -1)]);
    }
  return [...cycles.values()].map((cycle) => describe(graph, cycle));
}

export const findFileCycles = (sources: readonly Source[]): string[] =>
  findCycles(
    sources,
    ({ from, to }) => [from, to],
    () => true,
  );

/** Within each folder, the parts are its files and its folders. A cycle of files alone is not reported. */
export function findFolderCycles(sources: readonly Source[]): string[] {
  const siblingsOf = ({ from, to }: Import): [string, string] => {
    const [a, b] = [from, to].map((path) => path.split(/(?<=\/)/));
    const depth = a.findIndex((name, i) => name !== b[i]) + 1;
    return [a.slice(0, depth).join(""), b.slice(0, depth).join("")];
  };
  return findCycles(sources, siblingsOf, (part) => part.endsWith("/"));
}
