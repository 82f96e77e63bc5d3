/** The second stage: decides who sends what to whom. Addresses come later, so all is in terms of pieces. */
import type { Machine } from "../../target/architectures.js";
import { invertBox, lineBox } from "../../tensor/box.js";
import { variablesOf } from "../../tensor/footprint.js";
import type { Tensor } from "../../tensor/tensor.js";
import { UNMAPPED } from "../../tensor/tile-mapping.js";
import type { Lowered, Step } from "../lower/steps.js";
import { COPY, CopyList, type CopyRange, resolvePieces } from "./copy-list.js";
import { type ComputeSetPlan, type PlanningContext, planComputeSet } from "./operands.js";
import { Pieces } from "./pieces.js";
import { NO_TRAFFIC, type Traffic, TrafficCounter } from "./traffic.js";
import { planTransfer, type Transfer } from "./transfer.js";

/** The copies of a `Copy` that end in one piece. */
export interface Delivery extends CopyRange {
  readonly piece: number;
}

export interface StepPlan {
  /** The ids of the variables that the step itself reads. */
  readonly reads: ReadonlySet<number>;
  readonly deliveries: readonly Delivery[];
  readonly traffic: Traffic;
  /** What goes to the host, a predicate included. */
  readonly fromTiles: readonly Transfer[];
  /** What comes from the host, or what a `WriteUndef` covers. */
  readonly toTiles: readonly Transfer[];
}

export interface ExchangePlan {
  readonly pieces: Pieces;
  readonly copies: Int32Array;
  /** By id. */
  readonly steps: readonly StepPlan[];
  readonly computeSets: readonly ComputeSetPlan[];
  readonly hostReads: ReadonlyMap<string, Transfer>;
  readonly hostWrites: ReadonlyMap<string, Transfer>;
  /** One for each initial value; empty where nothing uses its variable. */
  readonly initialValues: readonly Transfer[];
}

const NOTHING: StepPlan = {
  reads: new Set(),
  deliveries: [],
  traffic: NO_TRAFFIC,
  fromTiles: [],
  toTiles: [],
};

/** The ids of the variables that some copies touch. */
export function holdersOf(pieces: Pieces, copies: Int32Array, ranges: Iterable<CopyRange>): Set<number> {
  const holders = new Set<number>();
  for (const { first, end } of ranges)
    for (let copy = first; copy < end; copy++)
      holders.add(pieces.holders[copies[copy * COPY.words + COPY.piece]]);
  return holders;
}

function planCopy({ pieces, copies, inward }: PlanningContext, from: Tensor, to: Tensor): StepPlan {
  if (to.view.length === 0) return NOTHING;
  const deliveries: Delivery[] = [];
  resolvePieces(pieces, to.view, lineBox(0, 0, to.view.length), (piece, box) => {
    const { first, end } = copies.add(from.view, invertBox(box), from.type.size);
    deliveries.push({ first, end, piece });
    inward.count({ first, end }, pieces.tiles[piece], "to-tile");
  });
  return {
    ...NOTHING,
    reads: holdersOf(pieces, copies.data, deliveries),
    deliveries,
    traffic: inward.finish(),
  };
}

function planStep(context: PlanningContext, step: Step, computeSets: readonly ComputeSetPlan[]): StepPlan {
  const transfers = (reads: readonly Tensor[], writes: readonly Tensor[]): StepPlan => {
    const fromTiles = reads.map((tensor) => planTransfer(context.copies, tensor));
    const toTiles = writes.map((tensor) => planTransfer(context.copies, tensor));
    return {
      ...NOTHING,
      reads: holdersOf(context.pieces, context.copies.data, fromTiles),
      fromTiles,
      toTiles,
    };
  };
  switch (step.kind) {
    case "execute":
      return { ...NOTHING, reads: computeSets[step.computeSet.id].reads };
    case "copy":
      return planCopy(context, step.from, step.to);
    case "writeUndef":
      return transfers([], [step.tensor]);
    case "host":
      return transfers(step.fromTiles, step.toTiles);
    case "while":
      return transfers([step.predicate], []);
    case "switch":
      return transfers([step.control], []);
    default:
      return NOTHING;
  }
}

export function planExchange(
  machine: Machine,
  lowered: Lowered,
  initialised: readonly Tensor[],
  keepsUnused: boolean,
  onComputeSet: (done: number) => void,
): ExchangePlan {
  const pieces = new Pieces(lowered.variables);
  const copies = new CopyList(pieces);
  const context = {
    pieces,
    copies,
    inward: new TrafficCounter(machine, pieces, copies),
    outward: new TrafficCounter(machine, pieces, copies),
  };
  const computeSets = lowered.computeSets.map((computeSet) => {
    onComputeSet(computeSet.id);
    return planComputeSet(context, computeSet);
  });
  const steps = lowered.steps.map((step) => planStep(context, step, computeSets));
  const handles = (tensors: ReadonlyMap<string, Tensor>): Map<string, Transfer> =>
    new Map([...tensors].map(([handle, tensor]) => [handle, planTransfer(context.copies, tensor)]));
  const hostReads = handles(lowered.hostReads);
  const hostWrites = handles(lowered.hostWrites);

  const used = new Set(lowered.variables.filter((variable) => pieces.placements[variable.id]));
  const initialValues = initialised.map((tensor) => {
    const matters = [...variablesOf(tensor.view)].some((variable) => used.has(variable));
    return matters ? planTransfer(context.copies, tensor) : { first: 0, end: 0, type: tensor.type, bytes: 0 };
  });
  // A variable that nothing uses must still fit, unless it was never mapped.
  for (const variable of lowered.variables)
    if (keepsUnused && !variable.mapping.intervals.tiles.includes(UNMAPPED)) pieces.place(variable);
  return { pieces, copies: copies.data, steps, computeSets, hostReads, hostWrites, initialValues };
}
