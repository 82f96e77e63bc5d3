/** The bytes that each tile needs besides its data. */
export interface Overheads {
  readonly vertexState: Float64Array;
  readonly vertexCode: Float64Array;
  readonly exchangeCode: Float64Array;
  readonly controlCode: Float64Array;
}

export interface Liveness {
  /** The step at each point. A function's steps appear at each call, so its variables can be dead between calls. */
  readonly timeline: Int32Array;
  /** For each holder, 1 if the holder keeps its bytes from one run to the next. */
  readonly alwaysLive: Uint8Array;
  /** For every other holder, the points at which the holder is live: sorted [first, last] pairs, laid flat. */
  readonly ranges: readonly (readonly number[])[];
}

export interface Allocation {
  readonly liveness: Liveness;
  readonly overheads: Overheads;
  /** For each piece, its first byte, counted from the start of its tile. */
  readonly offsets: Float64Array;
  /** For each tile: where its data begins, after the overheads, and where it ends. */
  readonly dataBegin: Float64Array;
  readonly bytesByTile: Float64Array;
}
