/** The second stage: decides who sends what to whom. From here on there are no tensors. */

import { getOrCreate } from "../../base/memo.js";
import { type Delivery, holdersOf, type Transfer } from "../../compiled/copies.js";
import type { Plan } from "../../compiled/plan.js";
import { metadataHandleOf } from "../../compiled/plan.js";
import type { CompiledComputeSet, Step } from "../../compiled/steps.js";
import { NO_TRAFFIC } from "../../compiled/traffic.js";
import type { DebugInfo } from "../../debug/debug-info.js";
import type { GraphState } from "../../state/graph-state.js";
import { numTilesOf } from "../../target/architectures.js";
import { invert } from "../../tensor/box-stack.js";
import { forEachTileBox } from "../../tensor/elements.js";
import { variablesOf } from "../../tensor/footprint.js";
import { inPortions } from "../../tensor/portions.js";
import type { Tensor } from "../../tensor/tensor.js";
import { UNMAPPED } from "../../tensor/tile-mapping.js";
import { followAll } from "../../tensor/view.js";
import { signatureOf } from "../../vertex/signature.js";
import type { Lowered, LoweredComputeSet, LoweredProgram, Writes } from "../lower/lowered.js";
import { simplifiedEnds } from "./copy-ends.js";
import { byPiece, CopyList } from "./copy-list.js";
import { type ComputeSetPlan, OperandPlanner, type PlanningContext } from "./operands.js";
import { type Packing, PieceList } from "./piece-list.js";
import { replicaTraffic } from "./replica-traffic.js";
import { TrafficCounter } from "./traffic.js";
import { planTransfer } from "./transfer.js";

/** The plan, with what only the allocator needs. */
export interface Planned {
  readonly plan: Plan;
  readonly pieces: PieceList;
  /** For each step, the variables that the step itself reads. */
  readonly reads: readonly ReadonlySet<number>[];
}

type StepExchange = Pick<Step, "deliveries" | "traffic" | "fromTiles" | "toTiles">;

const NOTHING: StepExchange = { deliveries: [], traffic: NO_TRAFFIC, fromTiles: [], toTiles: [] };

function planCopy({ pieces, copies, inward }: PlanningContext, from: Tensor, to: Tensor): StepExchange {
  if (to.view.length === 0) return NOTHING;
  const deliveries: Delivery[] = [];
  for (const ends of simplifiedEnds(from.view, to.view)) {
    const deliver = (piece: number, box: number): void => {
      const first = copies.length;
      invert(box);
      copies.addStacked(ends.from, box, from.type.size);
      deliveries.push({ first, end: copies.length, piece });
      inward.count(first, copies.length, pieces.tiles[piece], "to-tile", false);
    };
    followAll(ends.to, byPiece(pieces, deliver));
  }
  return { ...NOTHING, deliveries, traffic: inward.finish() };
}

/** A `Copy` moves its tensors between tiles. Any other program's tensors go to the host or come from it. */
function planAccesses(context: PlanningContext, { operation, accesses }: LoweredProgram): StepExchange {
  const { reads, writes } = accesses;
  if (operation.kind === "copy") return planCopy(context, reads[0], writes[0]);
  const transfer = (tensor: Tensor): Transfer => planTransfer(context.copies, tensor);
  if (operation.kind === "writeUndef") return { ...NOTHING, toTiles: inPortions(writes[0]).map(transfer) };
  const [fromTiles, toTiles] = [reads.map(transfer), writes.map(transfer)];
  const traffic =
    operation.kind === "host" && operation.action.kind === "replicas"
      ? replicaTraffic(context.inward, operation.action, fromTiles[0], toTiles[0])
      : NO_TRAFFIC;
  return { ...NOTHING, fromTiles, toTiles, traffic };
}

function idsOf(writes: Writes): number[] {
  return Array.from(writes.keys(), ({ id }) => id);
}

function describeVariables(pieces: PieceList, { debugIds }: Lowered): Pick<Plan, "variables" | "mappings"> {
  const indices = new Map<Packing, number>();
  const variables = pieces.variables.map(({ id, type, shape, isConstant, debug }) => {
    const packing = pieces.placements[id]?.packing;
    const mapping = packing ? getOrCreate(indices, packing, () => indices.size) : null;
    return { type: type.name, shape, isConstant, debugId: debugIds.get(debug) as number, mapping };
  });
  return { variables, mappings: Array.from(indices.keys(), ({ cuts, tiles }) => ({ cuts, tiles })) };
}

function describeComputeSet(
  { id, debug, groups, writes }: LoweredComputeSet,
  { operands, gathers, before, after }: ComputeSetPlan,
  { vertexTypes, debugIds }: Lowered,
): CompiledComputeSet {
  return {
    id,
    debugId: debugIds.get(debug) as number,
    groups: groups.map(
      ({ type, numFields, tiles, slots, state, edgeLengths, edgeRows, givenCycles, unsetSlots }, i) => ({
        type: vertexTypes.get(type) as number,
        numFields,
        tiles,
        slots,
        state,
        edgeLengths,
        edgeRows,
        givenCycles,
        unsetSlots,
        operands: operands[i],
      }),
    ),
    gathers,
    writes: idsOf(writes),
    before,
    after,
  };
}

/** A transfer for each handle, and one for its tensor's metadata wherever the host can reach that. */
function planHandles(
  copies: CopyList,
  tensors: ReadonlyMap<string, Tensor>,
  writes: boolean,
): Map<string, Transfer> {
  const transfers = new Map<string, Transfer>();
  for (const [handle, tensor] of tensors) {
    transfers.set(handle, planTransfer(copies, tensor));
    const { metadata } = tensor;
    if (!metadata || (writes && metadata.containsConstant())) continue;
    forEachTileBox(metadata, (tile) => {
      if (tile !== UNMAPPED) transfers.set(metadataHandleOf(handle), planTransfer(copies, metadata));
    });
  }
  return transfers;
}

export function planExchange(
  graph: GraphState,
  lowered: Lowered,
  onComputeSet: (done: number) => void,
): Planned {
  const { machine } = graph.target;
  const pieces = new PieceList(graph.variables.slice(), numTilesOf(machine));
  const copies = new CopyList(pieces);
  const context = {
    pieces,
    copies,
    inward: new TrafficCounter(machine, pieces, copies),
    outward: new TrafficCounter(machine, pieces, copies),
  };
  const planner = new OperandPlanner(context, numTilesOf(machine));
  const computeSets = lowered.computeSets.map((computeSet) => {
    onComputeSet(computeSet.id);
    return planner.plan(computeSet);
  });
  const exchanges = new Map<number, StepExchange>();
  const idOf = (debug: DebugInfo | undefined): number | null =>
    (debug && lowered.debugIds.get(debug)) ?? null;
  const steps = lowered.programs.map((program): Step => {
    const { id, operation, children, label, debug, writes } = program;
    return {
      id,
      operation,
      children,
      label,
      debugId: idOf(debug),
      computeSetDebugId: idOf(program.computeSetDebug),
      writes: idsOf(writes),
      ...getOrCreate(exchanges, program.original, () => planAccesses(context, program)),
    };
  });
  const reads = steps.map(({ operation, deliveries, fromTiles }) =>
    operation.kind === "execute"
      ? computeSets[operation.computeSet].reads
      : holdersOf(pieces, copies.data, [...deliveries, ...fromTiles]),
  );
  const hostReads = planHandles(copies, graph.hostReads, false);
  const hostWrites = planHandles(copies, graph.hostWrites, true);

  const used = new Set(pieces.variables.filter((variable) => pieces.placements[variable.id]));
  const initialValues = graph.initialValues.map(({ tensor }) => {
    const matters = [...variablesOf(tensor.view)].some((variable) => used.has(variable));
    return matters ? planTransfer(copies, tensor) : { first: 0, end: 0, type: tensor.type.name, bytes: 0 };
  });
  // A variable that nothing uses must still fit, unless it was never mapped.
  for (const variable of pieces.variables)
    if (graph.keepsUnused && !variable.mapping.intervals.tiles.includes(UNMAPPED)) pieces.place(variable);
  const plan = {
    ...describeVariables(pieces, lowered),
    vertexTypes: Array.from(lowered.vertexTypes.keys(), signatureOf),
    computeSets: lowered.computeSets.map((computeSet, id) =>
      describeComputeSet(computeSet, computeSets[id], lowered),
    ),
    steps,
    programs: lowered.roots,
    pieces: pieces.toPieces(),
    copies: copies.rows,
    hostReads,
    hostWrites,
    initialValues,
  };
  return { plan, pieces, reads };
}
