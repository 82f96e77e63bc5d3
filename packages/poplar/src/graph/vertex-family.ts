import { getOrCreate } from "../base/memo.js";
import type { ComputeSet } from "../state/compute-set.js";
import { EDGE, SLOT_WORDS, UNSET, VertexTable } from "../state/vertex-table.js";
import { type HostValue, toBytes, toStorage } from "../target/host-data.js";
import type { Tensor } from "../tensor/tensor.js";
import { subView, type View } from "../tensor/view.js";
import type { VertexType } from "../vertex/vertex-type.js";
import type { Graph } from "./graph.js";

/**
 * Adds many vertices of one type, for the libraries, which vouch for their arguments. A field keeps what it was last
 * given, so only what differs from one vertex to the next is said again. Each field is one edge or is state,
 * and a quarter's metadata is connected by name like any other.
 */
export class VertexFamily {
  readonly #table: VertexTable;
  readonly #tiles: readonly number[] | undefined;
  /** The next vertex's rows of the table, with its edges numbered from 0. */
  readonly #slots: Int32Array;
  readonly #edges: Int32Array;
  /** What each field was last given. */
  readonly #given: unknown[];

  constructor(
    graph: Graph,
    computeSet: ComputeSet,
    private readonly type: VertexType,
  ) {
    this.#table = getOrCreate(computeSet.tables, type, () => new VertexTable(type));
    this.#tiles = graph.getTopLevelTiles();
    let edges = 0;
    this.#slots = Int32Array.from(
      type.fields.flatMap(({ access }) => (access === "state" ? [UNSET, 0] : [edges++, 1])),
    );
    this.#edges = new Int32Array(edges * EDGE.words).fill(UNSET);
    this.#given = new Array(type.fields.length).fill(undefined);
  }

  /** Connects an edge. A list, which must be an input, takes the rows of a matrix that is not empty. */
  connect(name: string, tensor: Tensor): void {
    const { index, form } = this.type.field(name);
    if (this.#given[index] === tensor) return;
    this.#given[index] = tensor;
    this.#setEdge(index, tensor.view, form === "list" ? tensor.sizes[0] : 1);
  }

  /** Connects a vector to `length` consecutive elements of `tensor`. */
  connectRun(name: string, { view }: Tensor, begin: number, length: number): void {
    const { index } = this.type.field(name);
    this.#given[index] = undefined;
    this.#setEdge(index, subView(view, begin, length), 1);
  }

  /** Sets state. A vector, which is of words, is not copied and must not change. */
  set(name: string, value: HostValue | Int32Array): void {
    const { index, label, type } = this.type.field(name);
    if (Object.is(this.#given[index], value)) return;
    const stored = value instanceof Int32Array ? toBytes(label, type, value) : toStorage(label, type, value);
    this.#slots[index * SLOT_WORDS] = this.#table.values.push(stored) - 1;
    this.#given[index] = value;
  }

  /** Adds a vertex, with the fields as they are now, on one of the graph's tiles. */
  add(tile: number): void {
    this.#table.addFilled(this.#tiles ? this.#tiles[tile] : tile, this.#slots, this.#edges);
  }

  #setEdge(field: number, view: View, rows: number): void {
    this.#table.writeEdge(this.#edges, this.#slots[field * SLOT_WORDS], view, rows);
  }
}
