/** Reads and updates rows of [groups, rows, columns] tables at dynamic [groups, lookups] indices. */

import {
  type ComputeSet,
  concat,
  type DebugInfo,
  Execute,
  type Graph,
  type Sequence,
  type Tensor,
  type Type,
} from "@emu/poplar";
import { ceilDiv, product, roundUp, type Span, spansOf } from "@emu/poplar/internal";
import { addWholeForm } from "@emu/poplar/internal/kernel";
import { addBlockGrid, addVertexAt, TileBalancer, tileOfElement } from "@emu/poputil/internal";
import { apartFrom } from "./arguments.js";
import { blockOf, spansOfBlock, wordElements } from "./blocks.js";
import { DEFAULT_MEMORY_PROPORTION, type LookupPlan, PICK_BYTES, planLookups } from "./lookup-plan.js";
import {
  type LookupOptions,
  lookupState,
  multiSliceVertex,
  multiUpdateVertex,
  pickVertex,
  type UpdateOptions,
} from "./lookup-vertices.js";
import { wholeGather, wholeUpdate } from "./lookup-whole.js";
import { zeros } from "./zeros.js";

function plan(
  graph: Graph,
  table: Tensor,
  indices: Tensor,
  updates: boolean,
  options: LookupOptions,
): LookupPlan {
  const { availableMemoryProportion = DEFAULT_MEMORY_PROPORTION } = options;
  const problem = { type: table.type, shape: table.shape(), lookups: indices.dim(1), updates };
  return planLookups(graph, table, { ...problem, availableMemoryProportion });
}

/** What every lookup vertex is given, for `offsets` into a window of `rows` that is `columns` wide. */
function lookupFields(table: Tensor, offsets: Tensor, rows: Span, columns: number, options: LookupOptions) {
  return { offsets, ...lookupState(table, offsets.dim(1), rows, columns, options) };
}

/** Gives each of `count` vertices its tile: that of its block of the table, or else one near the table. */
function tileDealer(
  graph: Graph,
  table: Tensor,
  { resident }: LookupPlan,
  count: number,
): (block: Tensor) => number {
  const tileOf = TileBalancer.of(graph).claimBeside(table, count);
  let next = 0;
  return (block) => (resident ? tileOfElement(graph, block) : tileOf(next++));
}

/** The shape of the parts in which the tiles of `windows` partial results of `block` share the picking. */
function pickBlock(type: Type, block: readonly number[], windows: number): number[] {
  let left = Math.min(windows, ceilDiv(windows * product(block) * type.size, PICK_BYTES));
  return block.map((length, axis) => {
    const grain = axis === block.length - 1 ? wordElements(type) : 1;
    const size = Math.min(length, ceilDiv(length, left * grain) * grain);
    left = Math.floor(left / ceilDiv(length, size));
    return size;
  });
}

/** One turn of `gatherRows`. Where the rows are split, each window answers the lookups and a second set picks. */
function gatherStep(
  graph: Graph,
  table: Tensor,
  indices: Tensor,
  lookupPlan: LookupPlan,
  prog: Sequence,
  debug: DebugInfo,
  options: LookupOptions,
): Tensor {
  const { type } = table;
  const [groupsEach, rowsEach, columnsEach] = lookupPlan.block;
  const windows = spansOf(table.dim(1), rowsEach);
  const partial = windows.length > 1;
  const shape = [...indices.shape(), table.dim(2)];
  const pickShape = pickBlock(type, [groupsEach, lookupPlan.lookupsPerVertex, columnsEach], windows.length);
  const lookupsEach = roundUp(lookupPlan.lookupsPerVertex, pickShape[1]);

  const slices = addBlockGrid(
    graph,
    table,
    [windows.length, ...shape],
    [1, groupsEach, lookupsEach, columnsEach],
    debug,
  );
  const slicing = graph.addComputeSet(debug.child("slice"));
  const tileFor = tileDealer(graph, table, lookupPlan, slices.numBlocks);
  for (const block of slices.blocks()) {
    const [[window], groups, lookups, columns] = spansOfBlock(block);
    const baseT = blockOf(table, groups, windows[window], columns);
    const fields = lookupFields(
      table,
      blockOf(indices, groups, lookups),
      windows[window],
      baseT.dim(2),
      options,
    );
    const vertexType = multiSliceVertex(type, baseT.dim(2), partial);
    addVertexAt(
      graph,
      slicing,
      vertexType,
      { ...fields, baseT, subT: block.storage },
      tileFor(baseT),
      block.storage,
    );
  }
  prog.add(new Execute(slicing));
  const result = (computeSets: ComputeSet[], rows: Tensor): Tensor => {
    const lookups = { table, indices, slices: rows, plan: lookupPlan };
    addWholeForm(computeSets, (context) => wholeGather(lookups, options, context));
    return rows;
  };
  if (!partial) return result([slicing], slices.tensor.at(0));

  const picked = addBlockGrid(graph, table, shape, pickShape, debug);
  const picking = graph.addComputeSet(debug.child("pick"));
  const tileOf = TileBalancer.of(graph).claimBeside(table, picked.numBlocks);
  for (const [i, block] of picked.blocks().entries()) {
    const spans = spansOfBlock(block);
    const fields = {
      ...lookupFields(table, blockOf(indices, spans[0], spans[1]), windows[0], block.sizes[2], options),
      partials: blockOf(slices.tensor, [0, windows.length], ...spans),
      subT: block.storage,
    };
    addVertexAt(graph, picking, pickVertex(type, block.sizes[2]), fields, tileOf(i), block.storage);
  }
  prog.add(new Execute(picking));
  return result([slicing, picking], picked.tensor);
}

/** The [groups, lookups, columns] rows that `indices` name. An index outside its table gives zeros. */
export function gatherRows(
  graph: Graph,
  table: Tensor,
  indices: Tensor,
  prog: Sequence,
  debug: DebugInfo,
  options: LookupOptions = {},
): Tensor {
  if (table.numElements() === 0 || indices.numElements() === 0)
    return zeros(graph, table.type, [...indices.shape(), table.dim(2)], prog, debug);
  const lookupPlan = plan(graph, table, indices, false, options);
  const steps = spansOf(indices.dim(1), lookupPlan.lookupsPerStep).map((lookups) =>
    gatherStep(graph, table, indices.slice(...lookups, 1), lookupPlan, prog, debug, options),
  );
  return concat(steps, 1);
}

/** Applies [groups, lookups, columns] `updates` in order. One whose index is outside its table is dropped. */
export function updateRows(
  graph: Graph,
  table: Tensor,
  indices: Tensor,
  updates: Tensor,
  prog: Sequence,
  debug: DebugInfo,
  options: UpdateOptions = {},
): void {
  if (table.numElements() === 0 || indices.numElements() === 0) return;
  const lookupPlan = plan(graph, table, indices, true, options);
  const [offsets, slices, scale] = [indices, updates, options.scale].map(
    (t) => t && apartFrom(graph, t, table, prog, debug),
  ) as [Tensor, Tensor, Tensor?];
  const [groupSpans, windows, columnSpans] = lookupPlan.block.map((size, axis) =>
    spansOf(table.dim(axis), size),
  );
  for (const lookups of spansOf(indices.dim(1), lookupPlan.lookupsPerStep)) {
    const computeSet = graph.addComputeSet(debug.child("update"));
    const tileFor = tileDealer(
      graph,
      table,
      lookupPlan,
      groupSpans.length * columnSpans.length * windows.length,
    );
    for (const groups of groupSpans)
      for (const columns of columnSpans) {
        const subT = blockOf(slices, groups, lookups, columns);
        const vertexType = multiUpdateVertex(table.type, subT.dim(2), options.combine, scale?.type);
        for (const rows of windows) {
          const baseT = blockOf(table, groups, rows, columns);
          const fields = {
            ...lookupFields(table, blockOf(offsets, groups, lookups), rows, subT.dim(2), options),
            ...(scale && { scale }),
            baseT,
            subT,
          };
          addVertexAt(graph, computeSet, vertexType, fields, tileFor(baseT));
        }
      }
    const turn = {
      table,
      indices: offsets.slice(...lookups, 1),
      slices: slices.slice(...lookups, 1),
      plan: lookupPlan,
    };
    addWholeForm([computeSet], () => wholeUpdate(turn, { ...options, scale }));
    prog.add(new Execute(computeSet));
  }
}
