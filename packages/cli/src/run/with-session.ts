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
import { autoReportFiles, useKernelCache } from "@emu/poplar/internal";
import type { FileClaims } from "../files/claims.js";
import { writeResult } from "../files/write.js";
import { UsageError } from "../terminal/errors.js";
import type { Terminal } from "../terminal/terminal.js";
import type { RunOptions } from "./options.js";
import { engineSettingsOf, replicasOf, userOptionsOf } from "./session-options.js";

export interface NamedModel {
  name: string;
  model: ModelSource;
  dims?: ReadonlyMap<string, number>;
}

/** What a command does with its session. */
export interface Work<S> {
  /** The command's own files. Those of the model's weights and of the profile are added. */
  claims: FileClaims;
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
  if (options.profile !== undefined) await writeResult(options.profile, `${JSON.stringify(profile)}\n`);
  if (report === undefined && trace === undefined) return;
  const { renderHtml, renderTrace } = await import("@emu/report");
  if (report !== undefined) await writeResult(report, renderHtml(profile, { title: basename(name) }));
  if (trace !== undefined) await writeResult(trace, renderTrace(profile));
}

/** A model that does not fit, or that the sanitizer stops, still gets its profile written. */
export async function withSession<S extends InferenceSession | TrainingSession>(
  { name, model, dims = new Map() }: NamedModel,
  options: RunOptions,
  terminal: Terminal,
  { claims, hooks, open, use }: Work<S>,
): Promise<void> {
  const userOptions = userOptionsOf(options);
  for (const key of ["profile", "report", "trace"] as const) claims.writes(`--${key}`, options[key]);
  useKernelCache(userOptions.enableEngineCaching !== false);
  const target = blamingOptions(["invalid-target"], () =>
    Target.createIPUTarget(options.ipus * replicasOf(options), options.target, {
      tilesPerIPU: options.tiles,
    }),
  );
  const cacheWrites: Promise<void>[] = [];
  const cacheByDefault: SessionHooks["cacheByDefault"] = (writing) => cacheWrites.push(writing);
  const weightFiles = new Set<string>();
  const onExternalFile: SessionHooks["onExternalFile"] = (path) => weightFiles.add(path);
  const session = blamingOptions(["invalid-option", "unknown-tensor"], () =>
    open({
      fnModel: model,
      target,
      dims: Object.fromEntries(dims),
      userOptions,
      ...{ [HOOKS]: { ...hooks, cacheByDefault, onExternalFile } },
      onWarning: (message) => terminal.tell(`warning: ${message}`),
      onProgress: (done, total) =>
        terminal.progress(done < total ? `Compiling: ${Math.floor((100 * done) / total)}%` : "Running"),
    }),
  );
  try {
    for (const path of weightFiles) claims.reads("the model's external weights", path);
    for (const path of autoReportFiles(engineSettingsOf(options)) ?? [])
      claims.mayWrite("autoReport.all", path);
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
