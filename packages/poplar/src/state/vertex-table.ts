import { IntList } from "../base/int-list.js";
import { getOrCreate } from "../base/memo.js";
import type { Variable } from "../tensor/variable.js";
import { runView, type View } from "../tensor/view.js";
import type { FieldInfo, VertexType } from "../vertex/vertex-type.js";

/** An edge is (variable, offset, length, rows). Unless it is a run, the first is −1 and the second indexes `views`. */
export const EDGE = { variable: 0, offset: 1, length: 2, rows: 3, words: 4 } as const;

/** A slot is (first, count): edges for an edge field, or an index into `values` for state. */
export const SLOT_WORDS = 2;
export const UNSET = -1;

export type StateValue = number | bigint | Uint8Array;

/** The vertices of one type in one compute set, in columns: a graph can have millions. */
export class VertexTable {
  readonly tiles = new IntList();
  readonly slots = new IntList();
  readonly edges = new IntList();
  readonly views: View[] = [];
  /** A scalar as its storage array holds it, or a vector's bytes. */
  readonly values: StateValue[] = [];
  /** What `setPerfEstimate` gave, where it was called. */
  readonly cycles: (number | undefined)[] = [];
  readonly flops: (number | undefined)[] = [];
  /** The constants that stand for values given to a vertex's inputs. They lie on its tile. */
  readonly #literals = new Map<number, Variable[]>();

  constructor(readonly type: VertexType) {}

  get length(): number {
    return this.tiles.length;
  }

  /** Adds a vertex with no tile and no fields set. */
  add(): number {
    const first = this.slots.extend(this.type.fields.length * SLOT_WORDS);
    for (let at = first; at < this.slots.length; at += SLOT_WORDS) this.setSlot(at, UNSET, 0);
    return this.tiles.push(UNSET);
  }

  /** Adds a vertex from its rows of `slots` and of `edges`. The slots number its edges from 0. */
  addFilled(tile: number, slots: Int32Array, edges: Int32Array): void {
    const firstEdge = this.edges.append(edges) / EDGE.words;
    const first = this.slots.extend(slots.length);
    const { data } = this.slots;
    for (let slot = 0; slot < slots.length; slot += SLOT_WORDS) {
      data[first + slot] = slots[slot] + (slots[slot + 1] > 0 ? firstEdge : 0);
      data[first + slot + 1] = slots[slot + 1];
    }
    this.tiles.push(tile);
  }

  /** Undoes `add`. */
  removeLast(): void {
    this.#literals.delete(--this.tiles.length);
    this.slots.length -= this.type.fields.length * SLOT_WORDS;
  }

  setTile(vertex: number, tile: number): void {
    this.tiles.data[vertex] = tile;
    if (this.#literals.size === 0) return;
    for (const literal of this.#literals.get(vertex) ?? []) literal.mapping.assign(0, 1, tile);
  }

  addLiteral(vertex: number, constant: Variable): void {
    getOrCreate(this.#literals, vertex, (): Variable[] => []).push(constant);
    if (this.tiles.data[vertex] !== UNSET) this.setTile(vertex, this.tiles.data[vertex]);
  }

  /** Where in `slots` a vertex's field is. */
  slotOf(vertex: number, field: number): number {
    return (vertex * this.type.fields.length + field) * SLOT_WORDS;
  }

  setSlot(slot: number, first: number, count: number): void {
    this.slots.data[slot] = first;
    this.slots.data[slot + 1] = count;
  }

  /** Adds `count` edges that are not connected, and returns the first one's number. */
  addEdges(count: number): number {
    const first = this.edges.extend(count * EDGE.words);
    for (let at = first; at < this.edges.length; at += EDGE.words) this.edges.data[at + EDGE.length] = UNSET;
    return first / EDGE.words;
  }

  /** Connects an edge. With several `rows`, it stands for that many equal rows of a list. */
  setEdge(edge: number, view: View, rows: number): void {
    this.writeEdge(this.edges.data, edge, view, rows);
  }

  /** `setEdge`, in rows that are yet to be added. */
  writeEdge(data: Int32Array, edge: number, view: View, rows: number): void {
    const at = edge * EDGE.words;
    data[at + EDGE.variable] = view.kind === "run" ? view.variable.id : -1;
    data[at + EDGE.offset] = view.kind === "run" ? view.offset : this.views.push(view) - 1;
    data[at + EDGE.length] = view.length;
    data[at + EDGE.rows] = rows;
  }

  /** Visits every edge that is connected so far. */
  forEachConnection(
    variables: readonly Variable[],
    visit: (vertex: number, field: FieldInfo, view: View) => void,
  ): void {
    for (let vertex = 0; vertex < this.length; vertex++) {
      for (const field of this.type.fields) {
        const slot = this.slotOf(vertex, field.index);
        for (let edge = this.slots.data[slot], end = edge + this.slots.data[slot + 1]; edge < end; edge++) {
          if (this.edges.data[edge * EDGE.words + EDGE.length] !== UNSET)
            visit(vertex, field, viewOfEdge(this.edges.data, this.views, edge, variables));
        }
      }
    }
  }
}

/** The view that an edge is connected to. */
export function viewOfEdge(
  edges: Int32Array,
  views: readonly View[],
  edge: number,
  variables: readonly Variable[],
): View {
  const at = edge * EDGE.words;
  const variable = edges[at + EDGE.variable];
  const offset = edges[at + EDGE.offset];
  return variable < 0 ? views[offset] : runView(variables[variable], offset, edges[at + EDGE.length]);
}
