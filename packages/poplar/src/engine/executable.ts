import { checkInstance, PoplarError } from "../base/errors.js";
import type { ExecutableParts } from "../compiled/compiled-graph.js";
import { compile, type ProgressCallback } from "../compiler/compile.js";
import { Graph } from "../graph/graph.js";
import type { Profile } from "../profile/format.js";
import { buildProfile } from "../profile/profile.js";
import { type Program, snapshot } from "../program/program.js";
import { AutoReport } from "./auto-report.js";
import { type EngineOptions, optionsToKeep, readEngineOptions } from "./options.js";
import { findOutOfMemory } from "./out-of-memory.js";

/** A compiled graph. Any number of engines can be made from it. */
export class Executable {
  /** @internal */
  constructor(
    /** @internal */
    readonly parts: ExecutableParts,
  ) {}

  /** The profile of an engine that has not run: the memory and the steps. */
  getProfile(): Profile {
    return buildProfile(this.parts.compiled);
  }
}

/** Compiles programs for `new Engine(executable)`. Later changes to the graph don't affect the result. */
export function compileGraph(
  graph: Graph,
  programs: Program | readonly Program[],
  options?: EngineOptions,
  onProgress?: ProgressCallback,
): Executable {
  const { state } = checkInstance("The graph to compile", graph, Graph);
  const settings = readEngineOptions(options, onProgress && { onProgress });
  const nodes = (Array.isArray(programs) ? programs : [programs]).map((program) =>
    snapshot("Each program to compile", program),
  );
  if (nodes.length === 0)
    throw new PoplarError(
      "invalid-argument",
      "There is no program to compile. Pass at least one, even an empty Sequence.",
    );
  const parts = compile(state, nodes, settings.onProgress);
  const outOfMemory = settings["debug.allowOutOfMemory"] ? undefined : findOutOfMemory(parts.compiled);
  if (outOfMemory) {
    AutoReport.of(settings, () => outOfMemory.profile)?.changed();
    throw outOfMemory;
  }
  return new Executable({ ...parts, options: optionsToKeep(options) });
}
