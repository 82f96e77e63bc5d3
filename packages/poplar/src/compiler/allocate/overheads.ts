/** The bytes that a tile needs besides its data. The sizes of code are estimates. */
import { roundUp } from "../../base/arithmetic.js";
import type { Overheads } from "../../compiled/allocation.js";
import { slotOf } from "../../compiled/groups.js";
import type { Plan } from "../../compiled/plan.js";
import { TRAFFIC, type Traffic } from "../../compiled/traffic.js";
import type { VertexType } from "../../vertex/vertex-type.js";
import type { Lowered, LoweredGroup } from "../lower/lowered.js";

const POINTER_BYTES = 4;
const SPAN_BYTES = 8;
/** For a codelet with no estimate of its own. The size of its WebAssembly would say little about an IPU's code. */
const CODE_BYTES = { typescript: 256, wasm: 512 };
const BYTES_PER_MESSAGE = 4;
const BYTES_PER_CALL = 8;
const MAX_SITES = 2 ** 20;

function stateBytes(group: LoweredGroup, vertex: number): number {
  let bytes = 0;
  for (const field of group.type.fields) {
    const slot = slotOf(group, vertex, field);
    if (field.form === "scalar") bytes += field.access === "state" ? field.type.size : POINTER_BYTES;
    else if (field.access === "state") bytes += SPAN_BYTES + group.slots[slot + 1];
    else bytes += SPAN_BYTES;
    if (field.form !== "list") continue;
    for (let i = 0; i < group.slots[slot + 1]; i++)
      bytes += POINTER_BYTES * group.edgeRows[group.slots[slot] + i];
  }
  return roundUp(bytes, POINTER_BYTES);
}

/** How many times each step is written out in the control program: an inlined body at each use, a called one once. */
function countSites({ programs: steps, roots }: Lowered): number[] {
  const sites = steps.map(() => 0);
  const called = new Set(
    steps.flatMap(({ operation, children }) =>
      operation.kind === "call" ? steps[children[0]].original : [],
    ),
  );
  for (const id of [...roots, ...called]) sites[id]++;
  for (const { id, operation, children } of steps.toReversed()) {
    if (operation.kind !== "call")
      for (const child of children) sites[child] = Math.min(MAX_SITES, sites[child] + sites[id]);
  }
  return sites;
}

function addExchange({ exchangeCode, controlCode }: Overheads, { rows }: Traffic, sites: number): void {
  for (let at = 0; at < rows.length; at += TRAFFIC.words) {
    const messages = rows[at + TRAFFIC.sends] + rows[at + TRAFFIC.receives] + rows[at + TRAFFIC.localCopies];
    exchangeCode[rows[at + TRAFFIC.tile]] += messages * BYTES_PER_MESSAGE;
    controlCode[rows[at + TRAFFIC.tile]] += sites * BYTES_PER_CALL;
  }
}

function codeBytes({ codelet }: VertexType): number {
  return (codelet.language === "wasm" ? codelet.codeBytes : undefined) ?? CODE_BYTES[codelet.language];
}

/** `hasCode` marks the tiles that already hold the group's codelet. */
function addVertices(result: Overheads, group: LoweredGroup, sites: number, hasCode: Uint8Array): void {
  const { tiles, alike } = group;
  const code = codeBytes(group.type);
  const bytes = new Float64Array(tiles.length);
  for (let vertex = 0, last = -1; vertex < tiles.length; vertex++) {
    const tile = tiles[vertex];
    if (alike[vertex] === vertex) bytes[vertex] = stateBytes(group, vertex);
    result.vertexState[tile] += bytes[alike[vertex]];
    result.controlCode[tile] += tile === last ? 0 : sites * BYTES_PER_CALL;
    result.vertexCode[tile] += hasCode[tile] ? 0 : code;
    hasCode[tile] = 1;
    last = tile;
  }
}

export function estimateOverheads(numTiles: number, lowered: Lowered, plan: Plan): Overheads {
  const perTile = (): Float64Array => new Float64Array(numTiles);
  const result = {
    vertexState: perTile(),
    vertexCode: perTile(),
    exchangeCode: perTile(),
    controlCode: perTile(),
  };

  const sites = countSites(lowered);
  const sitesOfSet = lowered.computeSets.map(() => 0);
  for (const { id, operation, traffic } of plan.steps) {
    if (operation.kind === "execute") sitesOfSet[operation.computeSet] += sites[id];
    else if (lowered.programs[id].original === id) addExchange(result, traffic, sites[id]);
  }
  // Kernels that differ only in what they were specialised for share a name, and would be one codelet on an IPU.
  const loaded = new Map<string, Uint8Array>();
  for (const { id, groups } of lowered.computeSets) {
    addExchange(result, plan.computeSets[id].before, sitesOfSet[id]);
    addExchange(result, plan.computeSets[id].after, sitesOfSet[id]);
    for (const group of groups) {
      const hasCode = loaded.get(group.type.name) ?? new Uint8Array(numTiles);
      loaded.set(group.type.name, hasCode);
      addVertices(result, group, sitesOfSet[id], hasCode);
    }
  }
  return result;
}
