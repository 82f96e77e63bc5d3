/** The last stage: turns the libraries' whole forms into data. It changes nothing that the other stages made. */
import { getOrCreate } from "../../base/memo.js";
import { changingVariables } from "../../compiled/plan.js";
import {
  type CompiledWhole,
  heldOnTiles,
  NO_OPERAND,
  type WholeGroup,
  type WholeOperand,
  type Wholes,
} from "../../compiled/wholes.js";
import type { GraphState } from "../../state/graph-state.js";
import { SLOT_WORDS } from "../../state/vertex-table.js";
import type {
  WholeBuffer,
  WholeConnection,
  WholeContext,
  WholeSlice,
  WholeVertex,
} from "../../state/whole-form.js";
import { type HostValue, toBytes } from "../../target/host-data.js";
import { lineBox } from "../../tensor/box.js";
import { hashView, sameView } from "../../tensor/compare-views.js";
import { leavesOf, variablesOf } from "../../tensor/footprint.js";
import { Tensor } from "../../tensor/tensor.js";
import type { Variable } from "../../tensor/variable.js";
import type { View } from "../../tensor/view.js";
import type { GeneratedCodelet } from "../../vertex/codelet.js";
import type { FieldInfo, VertexType } from "../../vertex/vertex-type.js";
import { CopyList } from "../exchange/copy-list.js";
import type { Packing, Placement } from "../exchange/piece-list.js";
import type { Planned } from "../exchange/plan.js";
import type { Lowered } from "../lower/lowered.js";

/** The packing of pieces that lie end to end: an interval that goes on where the one before stops is joined to it. */
function joined(packing: Packing): Packing {
  const { cuts, pieces, shifts, pieceElements } = packing;
  const starts = [0];
  for (const [piece, elements] of pieceElements.entries()) starts.push(starts[piece] + elements);
  const shiftOf = (interval: number): number => starts[pieces[interval]] + shifts[interval];
  const kept: number[] = [];
  for (let i = 0; i < pieces.length; i++) if (i === 0 || shiftOf(i) !== shiftOf(i - 1)) kept.push(i);
  const pick = (column: ArrayLike<number>): Int32Array => Int32Array.from(kept, (i) => column[i]);
  return {
    ...packing,
    cuts: Int32Array.from([...kept, pieces.length], (i) => cuts[i]),
    tiles: pick(packing.tiles),
    pieces: pick(pieces),
    shifts: pick(shifts),
  };
}

/** Finds elements in variables as an unchecked run lays them out. */
function copyListFor({ plan, pieces }: Planned, vertexTypes: readonly VertexType[]): CopyList {
  const held = heldOnTiles(plan, vertexTypes);
  const packings = new Map<Packing, Packing>();
  const placements = new Map<Variable, Placement>();
  const place = (variable: Variable): Placement =>
    getOrCreate(placements, variable, () => {
      const { packing, firstPiece } = pieces.placements[variable.id] as Placement;
      return {
        firstPiece,
        packing: held[variable.id] ? packing : getOrCreate(packings, packing, () => joined(packing)),
      };
    });
  return new CopyList({ place });
}

function sliceOf(connection: WholeConnection): WholeSlice {
  if (connection instanceof Tensor) return { of: connection, begin: 0, length: connection.numElements() };
  const value = connection as WholeBuffer | WholeSlice;
  return "of" in value ? value : { of: value, begin: 0, length: value.length };
}

/** A window may span a variable that the tiles' vertices stride over, and that has no pieces if nothing else uses it. */
function spansUnplaced({ pieces }: Planned, vertices: readonly WholeVertex[]): boolean {
  const hasUnplaced = (variables: Iterable<Variable>): boolean =>
    [...variables].some(({ id }) => !pieces.placements[id]);
  const tensors = new Set<Tensor>();
  for (const { fields } of vertices)
    for (const connection of Object.values(fields)) {
      const of = typeof connection === "object" && "of" in connection ? connection.of : connection;
      if (of instanceof Tensor) tensors.add(of);
    }
  return [...tensors].some(({ view }) => hasUnplaced(leavesOf(view)) && hasUnplaced(variablesOf(view)));
}

class FormPlanner {
  readonly operands: WholeOperand[] = [];
  readonly #indices = new Map<Tensor | WholeBuffer, number>();

  /** `initialViews` are those of the initial values, by their hashes. */
  constructor(
    private readonly copies: CopyList,
    private readonly initialViews: ReadonlyMap<number, View>,
  ) {}

  group(type: VertexType, vertices: readonly WholeVertex[]): Omit<WholeGroup, "type"> {
    const codelet = type.codelet as GeneratedCodelet;
    const operands = new Int32Array(vertices.length * type.fields.length).fill(NO_OPERAND);
    const slots = new Int32Array(operands.length * SLOT_WORDS);
    const bytes = new Uint8Array(slots.buffer);
    let [at, edgeBytes, flops, scratchBytes] = [0, 0, 0, 0];
    for (const { fields } of vertices) {
      const sizes: Record<string, unknown> = {};
      for (const field of type.fields) {
        const connection = fields[field.name];
        sizes[field.name] = connection;
        if (field.access === "state" && field.form === "scalar")
          bytes.set(toBytes(field.label, field.type, [connection as HostValue]), 4 * SLOT_WORDS * at);
        else {
          const { of, begin, length } = sliceOf(connection);
          operands[at] = getOrCreate(
            this.#indices,
            of,
            () => this.operands.push(this.#operand(of, field)) - 1,
          );
          slots[SLOT_WORDS * at] = begin * field.type.size;
          slots[SLOT_WORDS * at + 1] = length;
          edgeBytes += length * field.type.size;
          if (field.access !== "state") sizes[field.name] = { length, elements: length };
        }
        at++;
      }
      flops += codelet.flops?.(sizes as never) ?? 0;
      scratchBytes = Math.max(scratchBytes, codelet.scratchBytes?.(sizes as never) ?? 0);
    }
    return { slots, operands, edgeBytes, flops, scratchBytes };
  }

  #operand(of: Tensor | WholeBuffer, { access }: FieldInfo): WholeOperand {
    const none = { first: 0, end: 0 };
    if (of instanceof Int32Array) return { ...none, kind: "table", bytes: of.byteLength, words: of };
    if (!(of instanceof Tensor)) return { ...none, kind: "temporary", bytes: of.length * of.type.size };
    const { view, type } = of;
    if (view.length === 0) return { ...none, kind: "temporary", bytes: 0 };
    const range = this.copies.add(view, lineBox(0, 0, view.length), type.size);
    const initial = access === "input" ? this.initialViews.get(hashView(view)) : undefined;
    const isInitialValue = initial && sameView(initial, view) && !of.containsAliases();
    return { ...range, kind: access as WholeOperand["kind"], bytes: view.length * type.size, isInitialValue };
  }
}

export function planWholes(graph: GraphState, lowered: Lowered, planned: Planned): Wholes {
  const initialViews = new Map(graph.initialValues.map(({ tensor: { view } }) => [hashView(view), view]));
  const copies = copyListFor(planned, [...lowered.vertexTypes.keys()]);
  const ids = new Map(lowered.computeSets.map(({ source, id }) => [source, id]));
  const types = new Map<VertexType, number>();
  const forms: CompiledWhole[] = [];
  const changes = changingVariables(planned.plan);
  const context: WholeContext = {
    neverChanges: ({ view }) => [...leavesOf(view)].every(({ id }) => !changes[id]),
  };
  for (const { wholeForm } of ids.keys()) {
    const all = wholeForm?.vertices(context) ?? [];
    if (!wholeForm || all.length === 0 || spansUnplaced(planned, all)) continue;
    const byType = new Map<VertexType, WholeVertex[]>();
    for (const vertex of all) getOrCreate(byType, vertex.type, () => []).push(vertex);
    const planner = new FormPlanner(copies, initialViews);
    const groups = Array.from(byType, ([type, vertices]) => ({
      type: getOrCreate(types, type, () => types.size),
      ...planner.group(type, vertices),
    }));
    const computeSets = wholeForm.computeSets.map((computeSet) => ids.get(computeSet) as number);
    forms.push({ computeSets, operands: planner.operands, groups });
  }
  return { forms, copies: copies.rows, types: [...types.keys()] };
}
