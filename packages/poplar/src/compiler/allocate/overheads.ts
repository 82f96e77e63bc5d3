/** The bytes that a tile needs besides its data. The sizes of code are estimates. */
import { roundUp } from "../../base/arithmetic.js";
import { childrenOf } from "../../program/node.js";
import type { VertexType } from "../../vertex/vertex-type.js";
import type { ExchangePlan } from "../exchange/plan.js";
import { TRAFFIC, type Traffic } from "../exchange/traffic.js";
import { edgeRows, slotOf } from "../lower/groups.js";
import type { Lowered, Step, VertexGroup } from "../lower/steps.js";

/** Bytes on each tile. */
export interface Overheads {
  readonly vertexState: Float64Array;
  readonly vertexCode: Float64Array;
  readonly exchangeCode: Float64Array;
  readonly controlCode: Float64Array;
}

const POINTER_BYTES = 4;
const SPAN_BYTES = 8;
const SCRIPT_CODE_BYTES = 256;
const BYTES_PER_MESSAGE = 4;
const BYTES_PER_CALL = 8;
const MAX_SITES = 2 ** 20;

function stateBytes(group: VertexGroup, vertex: number): number {
  let bytes = 0;
  for (const field of group.type.fields) {
    const slot = slotOf(group, vertex, field);
    if (field.form === "scalar") bytes += field.access === "state" ? field.type.size : POINTER_BYTES;
    else if (field.access === "state")
      bytes += SPAN_BYTES + (group.values[group.slots[slot]] as Uint8Array).length;
    else bytes += SPAN_BYTES;
    if (field.form !== "list") continue;
    for (let i = 0; i < group.slots[slot + 1]; i++)
      bytes += POINTER_BYTES * edgeRows(group, group.slots[slot] + i);
  }
  return roundUp(bytes, POINTER_BYTES);
}

/** How many times each step is written out in the control program: an inlined body at each use, a called one once. */
function countSites({ steps, programs }: Lowered): number[] {
  const sites = steps.map(() => 0);
  const called = new Set(steps.flatMap((step) => (step.kind === "call" ? [step.body] : [])));
  for (const step of [...programs, ...called]) sites[step.id]++;
  for (const step of steps.toReversed()) {
    if (step.kind !== "call")
      for (const child of childrenOf<Step>(step))
        sites[child.id] = Math.min(MAX_SITES, sites[child.id] + sites[step.id]);
  }
  return sites;
}

export function estimateOverheads(numTiles: number, lowered: Lowered, plan: ExchangePlan): Overheads {
  const perTile = (): Float64Array => new Float64Array(numTiles);
  const result = {
    vertexState: perTile(),
    vertexCode: perTile(),
    exchangeCode: perTile(),
    controlCode: perTile(),
  };
  const addExchange = ({ rows }: Traffic, sites: number): void => {
    for (let at = 0; at < rows.length; at += TRAFFIC.words) {
      const messages =
        rows[at + TRAFFIC.sends] + rows[at + TRAFFIC.receives] + rows[at + TRAFFIC.localCopies];
      result.exchangeCode[rows[at + TRAFFIC.tile]] += messages * BYTES_PER_MESSAGE;
      result.controlCode[rows[at + TRAFFIC.tile]] += sites * BYTES_PER_CALL;
    }
  };

  const sites = countSites(lowered);
  const sitesOfSet = lowered.computeSets.map(() => 0);
  for (const step of lowered.steps) {
    if (step.kind === "execute") sitesOfSet[step.computeSet.id] += sites[step.id];
    else addExchange(plan.steps[step.id].traffic, sites[step.id]);
  }
  // Kernels that differ only in what they were specialised for share a name, and would be one codelet on an IPU.
  const loaded = new Map<string, Uint8Array>();
  const codeBytes = ({ codelet }: VertexType): number =>
    codelet.language === "wasm" ? codelet.codeBytes : SCRIPT_CODE_BYTES;
  for (const { id, groups } of lowered.computeSets) {
    addExchange(plan.computeSets[id].before, sitesOfSet[id]);
    addExchange(plan.computeSets[id].after, sitesOfSet[id]);
    for (const group of groups) {
      const hasCode = loaded.get(group.type.name) ?? new Uint8Array(numTiles);
      loaded.set(group.type.name, hasCode);
      for (let vertex = 0; vertex < group.tiles.length; vertex++) {
        const tile = group.tiles[vertex];
        result.vertexState[tile] += stateBytes(group, vertex);
        if (vertex === 0 || group.tiles[vertex - 1] !== tile)
          result.controlCode[tile] += sitesOfSet[id] * BYTES_PER_CALL;
        if (!hasCode[tile]) result.vertexCode[tile] += codeBytes(group.type);
        hasCode[tile] = 1;
      }
    }
  }
  return result;
}
