import { basename } from "node:path";
import {
  DataFlow,
  InferenceSession,
  type ModelSource,
  type SessionOptions,
  type TensorDeclaration,
} from "@emu/popart";
import { HOOKS, type SessionHooks, toHalves, toLiteral } from "@emu/popart/internal";
import { OutOfMemoryError, PoplarError, type Profile, SanitizerError, Target } from "@emu/poplar";
import { readEngineOptions, show, useKernelCache, writeFileWhole } from "@emu/poplar/internal";
import { writeTensors } from "../tensor-files/write.js";
import { UsageError } from "../terminal/errors.js";
import type { Terminal } from "../terminal/terminal.js";
import { commandAdvice } from "./advice.js";
import { compare, defaultTolerance, findExpected, throwIfAnyDiffer } from "./compare.js";
import { formatSummary } from "./format-summary.js";
import type { RunOptions } from "./options.js";
import { userOptionsOf } from "./session-options.js";
import { type Feed, summarise, summariseOutput } from "./summary.js";

const CLAMPED_SHOWN = 3;

/** A model, and how to get its inputs. */
export interface Job {
  name: string;
  model: ModelSource;
  dims?: ReadonlyMap<string, number>;
  feed(inputs: readonly TensorDeclaration[]): Feed[] | Promise<Feed[]>;
  /** Where to look for the outputs that `--compare` expects. */
  folders?(feeds: readonly Feed[]): string[];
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

function hooksOf(options: RunOptions, dims: ReadonlyMap<string, number>, terminal: Terminal): SessionHooks {
  const rewrite: SessionHooks["rewrite"] = (model) => {
    const { graph, clamped } = toHalves(model);
    const more = clamped.length > CLAMPED_SHOWN ? ` and ${clamped.length - CLAMPED_SHOWN} more` : "";
    if (clamped.length > 0)
      terminal.tell(
        `note: --fp16 clamped values that a half cannot hold, in ${clamped.slice(0, CLAMPED_SHOWN).map(show).join(", ")}${more}.`,
      );
    return graph;
  };
  return {
    rewrite: options.fp16 ? rewrite : undefined,
    advise: (remedies) => commandAdvice(remedies, options, dims),
  };
}

function openSession(
  { model, dims = new Map() }: Job,
  options: RunOptions,
  userOptions: SessionOptions,
  terminal: Terminal,
  cacheByDefault: SessionHooks["cacheByDefault"],
): InferenceSession {
  const { target: arch, ipus, tiles, anchor } = options;
  const target = blamingOptions(["invalid-target"], () =>
    Target.createIPUTarget(ipus, arch, { tilesPerIPU: tiles }),
  );
  return blamingOptions(
    ["invalid-option", "unknown-tensor"],
    () =>
      new InferenceSession({
        fnModel: model,
        target,
        dims: Object.fromEntries(dims),
        dataFlow: new DataFlow(1, anchor),
        userOptions,
        ...{ [HOOKS]: { ...hooksOf(options, dims, terminal), cacheByDefault } },
        onWarning: (message) => terminal.tell(`warning: ${message}`),
        onProgress: (done, total) =>
          terminal.progress(done < total ? `Compiling: ${Math.floor((100 * done) / total)}%` : "Running"),
      }),
  );
}

async function writeProfile({ name }: Job, profile: Profile, options: RunOptions): Promise<void> {
  if (options.profile !== undefined) writeFileWhole(options.profile, `${JSON.stringify(profile)}\n`);
  if (options.report === undefined) return;
  const { renderHtml } = await import("@emu/report");
  writeFileWhole(options.report, renderHtml(profile, { title: basename(name) }));
}

/** Runs a model once, writes the files that were asked for, and prints the summary. */
export async function runModel(job: Job, options: RunOptions, terminal: Terminal): Promise<void> {
  const userOptions = userOptionsOf(options);
  useKernelCache(userOptions.enableEngineCaching !== false);
  const cacheWrites: Promise<void>[] = [];
  const session = openSession(job, options, userOptions, terminal, (writing) => cacheWrites.push(writing));
  try {
    const feeds = await job.feed(session.inputs);
    const expected = options.compare
      ? await findExpected(session.outputNames, job.folders?.(feeds) ?? [])
      : undefined;
    const results = session.run(Object.fromEntries(feeds.map(({ name, tensor }) => [name, tensor])));
    const tensors = new Map(session.outputNames.map((name) => [name, toLiteral(name, results[name])]));
    const files = options.outputs === undefined ? undefined : writeTensors(options.outputs, tensors);
    const profile = session.getProfile();
    await writeProfile(job, profile, options);
    const tolerance = options.tolerance ?? defaultTolerance(profile, tensors.values());
    const outputs = [...tensors].map(([name, tensor]) => {
      const file = expected?.get(name);
      return {
        ...summariseOutput(name, tensor, files?.get(name)),
        comparison: file && compare(tensor, file, tolerance),
      };
    });
    const { check } = readEngineOptions({
      floatingPointChecks: userOptions.enableFloatingPointChecks,
      ...userOptions.engineOptions,
    });
    const summary = {
      ...summarise(job.name, feeds, outputs, profile, check),
      report: options.report,
    };
    terminal.print(options.json ? JSON.stringify(summary, null, 2) : formatSummary(summary));
    throwIfAnyDiffer(outputs);
  } catch (error) {
    if (error instanceof OutOfMemoryError) await writeProfile(job, error.profile, options);
    if (error instanceof SanitizerError && (options.profile ?? options.report))
      await writeProfile(job, session.getProfile(), options);
    throw error;
  } finally {
    session.dispose();
    await Promise.all(cacheWrites);
  }
}
