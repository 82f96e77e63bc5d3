/** Finds a training step's passes, from the Blocks and the debug contexts that a TrainingSession leaves. */
import type { DebugRecord, Profile, StepRecord } from "@emu/poplar";

/** `recomputation` is the forward nodes that run again within the backward pass. */
export type Pass = "forward" | "recomputation" | "backward" | "update";

export const PASS_NAMES: Readonly<Record<Pass, string>> = {
  forward: "Forward",
  recomputation: "Recomputation",
  backward: "Backward",
  update: "Update",
};

const BLOCKS = ["forward", "backward", "update"] as const;

/** For each context, the one in PopART's layer that it lies under: a node's, a tensor's or the session's. */
export function ownersOf(debug: readonly DebugRecord[]): (DebugRecord | undefined)[] {
  const owners: (DebugRecord | undefined)[] = [];
  for (const context of debug)
    owners.push(context.layer === "popart" ? context : owners[(context.parentId ?? 0) - 1]);
  return owners;
}

/** Each step's pass, if it has one. Undefined if the program is no training step. */
export function passesOf({ steps, debug }: Profile): (Pass | undefined)[] | undefined {
  const owners = ownersOf(debug);
  const ownerOf = ({ debugId }: StepRecord): DebugRecord | undefined => owners[(debugId ?? 0) - 1];
  const blocks = steps.map((step) =>
    step.label === "Block" && ownerOf(step)?.values.category === "session"
      ? BLOCKS.find((name) => name === step.name)
      : undefined,
  );
  if (!BLOCKS.every((name) => blocks.includes(name))) return undefined;
  // A step's children come before the step.
  for (let id = steps.length - 1; id >= 0; id--)
    for (const child of steps[id].children) blocks[child] ??= blocks[id];
  return blocks.map((block, id) =>
    block === "backward" && ownerOf(steps[id])?.values.recomputed ? "recomputation" : block,
  );
}
