import { guarded } from "../base/callbacks.js";
import { checkInstance, PoplarError, show } from "../base/errors.js";
import { type Option, parseOptions } from "../base/options.js";
import type { ExecutableParts } from "../compiled/compiled-graph.js";
import { compile, type ProgressCallback } from "../compiler/compile.js";
import { Graph } from "../graph/graph.js";
import type { Profile } from "../profile/format.js";
import { buildProfile } from "../profile/profile.js";
import { type Program, snapshot } from "../program/program.js";
import { type EntryContext, type EntryFile, readEntry, writeEntry } from "../saved/cache-entry.js";
import { restoreExecutable, saveExecutable } from "../saved/saved.js";
import { type Codelets, vertexTypesOf } from "../state/codelet-registry.js";
import { AutoReport } from "./auto-report.js";
import { type EngineOptions, optionsToKeep, readEngineOptions } from "./options.js";
import { findOutOfMemory } from "./out-of-memory.js";

/** Options of `Executable.deserialize`. */
export interface DeserializeOptions {
  /** The TypeScript vertices that the executable runs. Any others are ignored. */
  readonly codelets?: readonly Codelets[];
}

const codeletsOption: Option<readonly Codelets[]> = {
  expected: "an array of vertex types",
  fallback: [],
  parse: (value) => (Array.isArray(value) ? value : undefined),
};

function viewOfFile(bytes: unknown): Uint8Array {
  if (ArrayBuffer.isView(bytes)) return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  if (bytes instanceof ArrayBuffer) return new Uint8Array(bytes);
  throw new PoplarError(
    "invalid-argument",
    `deserialize takes a Uint8Array, such as a file's contents, not ${show(bytes)}.`,
  );
}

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

  /** @internal */
  hasStream(handle: string): boolean {
    return this.parts.compiled.host.streams.has(handle);
  }

  /** @internal The parts of a cache's entry, in order. They are views of the executable's own memory. */
  toCacheEntry(context: EntryContext, notes: unknown): Uint8Array[] {
    return writeEntry(this.parts, context, notes);
  }

  /** @internal An engine that is made from the result reads `file` too, and may find it an `invalid-executable`. */
  static fromCacheEntry(file: EntryFile, context: EntryContext): { executable: Executable; notes: unknown } {
    const { parts, notes } = readEntry(file, context);
    return { executable: new Executable(parts), notes };
  }

  /** Bytes that this and every later release can `deserialize`. They hold all the code but TypeScript vertices'. */
  serialize(): Uint8Array<ArrayBuffer> {
    return saveExecutable(this.parts);
  }

  /** Reads what `serialize` returned. The result keeps no reference to `bytes`. */
  static deserialize(bytes: Uint8Array | ArrayBuffer, options?: DeserializeOptions): Executable {
    const file = viewOfFile(bytes);
    const { codelets } = parseOptions("deserialize", options, { codelets: codeletsOption });
    return new Executable(restoreExecutable(file, vertexTypesOf("deserialize", codelets)));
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
  const parts = compile(
    state,
    nodes,
    settings.onProgress && guarded("The callback onProgress", settings.onProgress),
  );
  const outOfMemory = settings["debug.allowOutOfMemory"] ? undefined : findOutOfMemory(parts.compiled);
  if (outOfMemory) {
    AutoReport.of(settings, () => outOfMemory.profile)?.changed();
    throw outOfMemory;
  }
  return new Executable({ ...parts, options: optionsToKeep(options) });
}
