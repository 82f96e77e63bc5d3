/** Turns the plan of a `sequenceSlice` into compute sets. */

import {
  type Connection,
  concat,
  type DebugInfo,
  Execute,
  type Graph,
  type Sequence,
  type Tensor,
  UNSIGNED_INT,
  type VertexType,
} from "@emu/poplar";
import { ceilDiv, type Span } from "@emu/poplar/internal";
import { addVertexAt, TileBalancer } from "@emu/poputil/internal";
import { blockOf } from "./blocks.js";
import type { ColumnPlan, RowPlan } from "./sequence-slice-plan.js";
import {
  sequencePickVertex,
  sequenceSliceVertex,
  type Unused,
  WORKER_STATE,
} from "./sequence-slice-vertex.js";

/** One batch of entries between two matrices. */
export interface SequenceCall {
  readonly graph: Graph;
  readonly src: Tensor;
  readonly dst: Tensor;
  readonly entries: Readonly<Record<"nElementsT" | "srcOffsetT" | "dstOffsetT", Tensor>>;
  readonly prog: Sequence;
  readonly debug: DebugInfo;
}

/** One vertex: its tile, its windows of rows, and the fields that are its own. */
interface Job {
  readonly tile: number;
  readonly srcWindow: Span;
  readonly dstWindow: Span;
  readonly fields: Readonly<Record<string, Connection>>;
}

function addStep(
  { graph, entries, prog, debug }: SequenceCall,
  vertexType: VertexType,
  jobs: readonly Job[],
): void {
  const computeSet = graph.addComputeSet(debug);
  const words = WORKER_STATE.words * entries.nElementsT.numElements();
  const states = graph.addVariable(UNSIGNED_INT, [jobs.length, words], debug.child("tmp"));
  for (const [i, { tile, srcWindow, dstWindow, fields }] of jobs.entries()) {
    const tmpT = states.at(i);
    const windows = {
      srcFirst: srcWindow[0],
      dstFirst: dstWindow[0],
      numSrcElements: srcWindow[1] - srcWindow[0],
      numDstElements: dstWindow[1] - dstWindow[0],
    };
    addVertexAt(graph, computeSet, vertexType, { ...entries, ...windows, ...fields, tmpT }, tile, tmpT);
  }
  prog.add(new Execute(computeSet));
}

function addColumnSteps(call: SequenceCall, plan: ColumnPlan, unused: Unused): void {
  const { src, dst } = call;
  for (const [turn, srcWindow] of plan.srcWindows.entries()) {
    const jobs = plan.groups.flatMap(({ columns, tiles }) => {
      const rowsOf = (t: Tensor, window: Span): Tensor =>
        concat(
          columns.map((span) => blockOf(t, window, span)),
          1,
        );
      const srcT = rowsOf(src, srcWindow);
      return plan.dstWindows.map((dstWindow, i): Job => {
        const fields = { srcT, dstT: rowsOf(dst, dstWindow), regionSize: srcT.dim(1) };
        return { tile: tiles[i], srcWindow, dstWindow, fields };
      });
    });
    addStep(call, sequenceSliceVertex(src.type, turn === 0 ? unused : "kept"), jobs);
  }
}

function addRowSteps(call: SequenceCall, { srcWindows, dstWindows, dstRuns }: RowPlan, unused: Unused): void {
  const { graph, src, dst, debug } = call;
  const regionSize = src.dim(1);
  const partials = graph.addVariable(src.type, [srcWindows.length, ...dst.shape()], debug.child("partials"));
  const tileOf = TileBalancer.of(graph).claimBeside(dst, srcWindows.length * dstWindows.length);
  const copies = srcWindows.flatMap((srcWindow, i) =>
    dstWindows.map((dstWindow, j): Job => {
      const tile = tileOf(i * dstWindows.length + j);
      const dstT = partials.at(i).slice(...dstWindow);
      graph.setTileMapping(dstT, tile);
      return { tile, srcWindow, dstWindow, fields: { srcT: src.slice(...srcWindow), dstT, regionSize } };
    }),
  );
  addStep(call, sequenceSliceVertex(src.type, "undefined"), copies);

  const picks = dstRuns.map(({ elements: [begin, end], tile }): Job => {
    const fields = {
      partials: partials.flatten(1, 3).slice(begin, end, 1),
      dstT: dst.flatten().slice(begin, end),
      windowSize: srcWindows[0][1] * regionSize,
      skipped: begin % regionSize,
      regionSize,
    };
    return {
      tile,
      srcWindow: [0, src.dim(0)],
      dstWindow: [Math.floor(begin / regionSize), ceilDiv(end, regionSize)],
      fields,
    };
  });
  addStep(call, sequencePickVertex(src.type, unused), picks);
}

export function addSequenceSteps(call: SequenceCall, plan: ColumnPlan | RowPlan, unused: Unused): void {
  if (plan.kind === "rows") addRowSteps(call, plan, unused);
  else addColumnSteps(call, plan, unused);
}
