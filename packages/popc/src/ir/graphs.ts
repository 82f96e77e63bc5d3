/** Walks over directed graphs: of blocks, of calls and of values. None recurses, since users' code can be long. */
import { getOrCreate } from "@emu/poplar/internal";

export type Edges<T> = (node: T) => Iterable<T>;

/** The nodes that `from` leads to, and `from` itself, nearest first. */
export function reachable<T>(from: Iterable<T>, edges: Edges<T>): Set<T> {
  const found = new Set(from);
  for (const node of found) for (const next of edges(node)) found.add(next);
  return found;
}

export function reversed<T>(nodes: Iterable<T>, edges: Edges<T>): Edges<T> {
  const sources = new Map<T, T[]>();
  for (const node of nodes) for (const next of edges(node)) getOrCreate(sources, next, () => []).push(node);
  return (node) => sources.get(node) ?? [];
}

export interface Walk<T> {
  /** Each node after all that it leads to, but for those that lead back to it. */
  readonly postorder: readonly T[];
  /** Every cycle has one of these edges. */
  readonly backEdges: readonly (readonly [from: T, to: T])[];
}

export function depthFirst<T>(roots: Iterable<T>, edges: Edges<T>): Walk<T> {
  const postorder: T[] = [];
  const backEdges: [T, T][] = [];
  const isOpen = new Map<T, boolean>();
  const path: [T, Iterator<T>][] = [];
  const open = (node: T): void => {
    isOpen.set(node, true);
    path.push([node, edges(node)[Symbol.iterator]()]);
  };
  for (const root of roots) {
    if (!isOpen.has(root)) open(root);
    while (path.length > 0) {
      const [node, rest] = path[path.length - 1];
      const { done, value: next } = rest.next();
      if (done) {
        isOpen.set(node, false);
        postorder.push(node);
        path.pop();
      } else if (!isOpen.has(next)) open(next);
      else if (isOpen.get(next)) backEdges.push([node, next]);
    }
  }
  return { postorder, backEdges };
}
