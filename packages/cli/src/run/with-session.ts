/** A session's life in a command: its options, its cache, and the files of its profile. */
import { basename } from "node:path";
import type { InferenceSession, InferenceSessionOptions, ModelSource, TrainingSession } from "@emu/popart";
import { HOOKS, type SessionHooks } from "@emu/popart/internal";
import {
  HostMemoryError,
  OutOfMemoryError,
  PoplarError,
  type Profile,
  SanitizerError,
  Target,
} from "@emu/poplar";
import { useKernelCache, writeFileWhole } from "@emu/poplar/internal";
import { UsageError } from "../terminal/errors.js";
import type { Terminal } from "../terminal/terminal.js";
import type { RunOptions } from "./options.js";
import { replicasOf, userOptionsOf } from "./session-options.js";

export interface NamedModel {
  name: string;
  model: ModelSource;
  dims?: ReadonlyMap<string, number>;
}

/** What a command does with its session. */
export interface Work<S> {
  hooks: SessionHooks;
  open(shared: InferenceSessionOptions): S;
  use(session: S): Promise<void>;
}

/** Runs `action`. An error of one of `codes` can only come from the command line's options. */
function blamingOptions<T>(codes: readonly string[], action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (error instanceof PoplarError && codes.includes(error.code))
      throw new UsageError(error.code, error.message);
    throw error;
  }
}

export async function writeProfile(name: string, profile: Profile, options: RunOptions): Promise<void> {
  const { report, trace } = options;
  if (options.profile !== undefined) writeFileWhole(options.profile, `${JSON.stringify(profile)}\n`);
  if (report === undefined && trace === undefined) return;
  const { renderHtml, renderTrace } = await import("@emu/report");
  if (report !== undefined) writeFileWhole(report, renderHtml(profile, { title: basename(name) }));
  if (trace !== undefined) writeFileWhole(trace, renderTrace(profile));
}

/** A model that does not fit, or that the sanitizer stops, still gets its profile written. */
export async function withSession<S extends InferenceSession | TrainingSession>(
  { name, model, dims = new Map() }: NamedModel,
  options: RunOptions,
  terminal: Terminal,
  { hooks, open, use }: Work<S>,
): Promise<void> {
  const userOptions = userOptionsOf(options);
  useKernelCache(userOptions.enableEngineCaching !== false);
  const target = blamingOptions(["invalid-target"], () =>
    Target.createIPUTarget(options.ipus * replicasOf(options), options.target, {
      tilesPerIPU: options.tiles,
    }),
  );
  const cacheWrites: Promise<void>[] = [];
  const cacheByDefault: SessionHooks["cacheByDefault"] = (writing) => cacheWrites.push(writing);
  const session = blamingOptions(["invalid-option", "unknown-tensor"], () =>
    open({
      fnModel: model,
      target,
      dims: Object.fromEntries(dims),
      userOptions,
      ...{ [HOOKS]: { ...hooks, cacheByDefault } },
      onWarning: (message) => terminal.tell(`warning: ${message}`),
      onProgress: (done, total) =>
        terminal.progress(done < total ? `Compiling: ${Math.floor((100 * done) / total)}%` : "Running"),
    }),
  );
  try {
    await use(session);
  } catch (error) {
    if (error instanceof OutOfMemoryError || error instanceof HostMemoryError)
      await writeProfile(name, error.profile, options);
    if (error instanceof SanitizerError && (options.profile ?? options.report ?? options.trace))
      await writeProfile(name, session.getProfile(), options);
    throw error;
  } finally {
    session.dispose();
    await Promise.all(cacheWrites);
  }
}
