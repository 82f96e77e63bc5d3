/** Where a training step's cycles go, and what its forward pass keeps for the backward pass. */
import type { DebugRecord, Profile } from "@emu/poplar";
import { getOrCreate, sum } from "@emu/poplar/internal";
import { executionOf, runsOf } from "./execution.js";
import { fullestTile, nameOf, seriesAt, stretchesOf } from "./memory.js";
import { TENSOR } from "./operations.js";
import { ownersOf, type Pass, passesOf } from "./passes.js";
import { timesOf } from "./timeline.js";

/** Estimated cycles, as the mean of the runs. */
export type PassCycles = Record<Pass, number>;

/** One of the model's nodes, with its gradient; or a weight, with its update; or an input. */
export interface TrainingLayer {
  readonly name: string;
  /** Such as `Conv` or `Tensor`. */
  readonly kind: string;
  /** Its first context. */
  readonly debugId: number;
  readonly cycles: PassCycles;
  /** Of the kept variables that it made. */
  readonly keptBytes: number;
}

/** A variable that is born in the forward pass or is a pipeline's stash, and is still live when the backward pass starts. */
export interface KeptVariable {
  readonly name: string;
  /** Its index in the profile's `variables`. */
  readonly variable: number;
  /** The name of the layer that made it. */
  readonly layer: string;
  readonly bytes: number;
  readonly bytesOnFullestTile: number;
}

/** Where the cycles of a training step go, and what its backward pass keeps in memory. */
export interface TrainingSummary {
  /** Of one run. `transfers` is the feeds, the anchors and a pipeline's copies between stages, which are in no pass. */
  readonly cycles: PassCycles & { readonly transfers: number; readonly total: number };
  /** The cycles that one run takes: fewer than `cycles.total` where IPUs work side by side. */
  readonly elapsedCycles: number;
  /** Those with cycles or kept bytes, the costliest first. */
  readonly layers: readonly TrainingLayer[];
  readonly kept: {
    /** The point of the profile's `liveness` at which the backward pass starts, if it has any steps. */
    readonly point: number | undefined;
    readonly bytes: number;
    readonly fullestTile: number;
    readonly bytesOnFullestTile: number;
    /** The largest first. */
    readonly variables: readonly KeptVariable[];
  };
}

type Layer = { -readonly [K in keyof TrainingLayer]: TrainingLayer[K] };

const noCycles = (): PassCycles => ({ forward: 0, recomputation: 0, backward: 0, update: 0 });

export function cyclesOf({ cycles }: TrainingLayer): number {
  return sum(Object.values(cycles));
}

function pathOf(debug: readonly DebugRecord[], last: DebugRecord): string {
  const names: string[] = [];
  for (let at: DebugRecord | undefined = last; at; at = debug[(at.parentId ?? 0) - 1]) names.push(at.name);
  return names.filter(Boolean).reverse().join("/");
}

/** The forward nodes of a layer say what it is. Those of its gradient or its update don't. */
function kindOf(owners: readonly DebugRecord[]): string {
  const types = owners.flatMap(({ values: { opType, pass } }) =>
    typeof opType === "string" && (!pass || opType === "Call") ? opType.replace(/Inplace$/, "") : [],
  );
  const isTensor = owners.some(({ values }) => values.category === "variable");
  return [...new Set(types)].join(", ") || (isTensor ? TENSOR : "");
}

/** Each context's layer. The nodes that are written for a node keep that node's name, and its builder call. */
function layersOf(debug: readonly DebugRecord[]): (Layer | undefined)[] {
  const owners = ownersOf(debug);
  const groups = new Map<string, { named: DebugRecord; members: DebugRecord[] }>();
  for (const owner of new Set(owners)) {
    if (!owner || owner.values.category === "session") continue;
    const named = debug[(owner.parentId ?? 0) - 1] ?? owner;
    getOrCreate(groups, `${named.parentId}/${named.name}`, () => ({ named, members: [] })).members.push(
      owner,
    );
  }
  const layers = new Map<DebugRecord | undefined, Layer>();
  for (const { named, members } of groups.values()) {
    const [name, kind] = [pathOf(debug, named), kindOf(members)];
    const layer = { name, kind, debugId: members[0].id, cycles: noCycles(), keptBytes: 0 };
    for (const member of members) layers.set(member, layer);
  }
  return owners.map((owner) => layers.get(owner));
}

function keptOf(
  profile: Profile,
  passes: readonly (Pass | undefined)[],
  layers: readonly (Layer | undefined)[],
): TrainingSummary["kept"] {
  const { steps } = profile.liveness;
  const point = steps.findIndex((id) => passes[id] === "backward" || passes[id] === "recomputation");
  const { tile } = fullestTile(profile);
  const variables = profile.variables.flatMap((record, variable): KeptVariable[] => {
    if (record.kind !== "variable" || record.lifetime === "always") return [];
    // A pipeline's rings are born as the pipeline starts, outside any pass.
    const isStash = /^stash\/\d+$/.test(profile.debug[record.debugId - 1].name);
    const isKept = stretchesOf(record, steps.length).some(
      ([first, last]) => (isStash || passes[steps[first]] === "forward") && first < point && point <= last,
    );
    if (!isKept) return [];
    const { bytes, bytesByTile, debugId } = record;
    const layer = layers[debugId - 1];
    if (layer) layer.keptBytes += bytes;
    const bytesOnFullestTile = seriesAt(bytesByTile, tile);
    return [{ name: nameOf(record), variable, layer: layer?.name ?? "", bytes, bytesOnFullestTile }];
  });
  return {
    point: point < 0 ? undefined : point,
    bytes: sum(variables.map(({ bytes }) => bytes)),
    fullestTile: tile,
    bytesOnFullestTile: sum(variables.map(({ bytesOnFullestTile }) => bytesOnFullestTile)),
    variables: variables.sort((a, b) => b.bytes - a.bytes),
  };
}

/** Undefined if the profile is not a training session's. */
export function analyseTraining(profile: Profile): TrainingSummary | undefined {
  const passes = passesOf(profile);
  if (!passes) return undefined;
  const layers = layersOf(profile.debug);
  const runs = runsOf(profile) || 1;
  const cycles = { ...noCycles(), transfers: 0, total: 0 };
  for (const [id, step] of executionOf(profile).steps.entries()) {
    const isTransfer = step.phases.some((phase) => profile.phases[phase].kind === "host");
    const pass = isTransfer ? undefined : passes[id];
    const layer = layers[(step.debugId ?? 0) - 1];
    const mean = step.cycles.total / runs;
    cycles.total += mean;
    cycles[pass ?? "transfers"] += mean;
    if (pass && layer) layer.cycles[pass] += mean;
  }
  const kept = keptOf(profile, passes, layers);
  const used = [...new Set(layers)].flatMap((layer) =>
    layer && cyclesOf(layer) + layer.keptBytes > 0 ? layer : [],
  );
  return {
    cycles,
    elapsedCycles: timesOf(profile).cycles / runs,
    layers: used.sort((a, b) => cyclesOf(b) - cyclesOf(a)),
    kept,
  };
}
