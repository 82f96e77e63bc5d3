import { basename } from "node:path";
import { InferenceSession, type ModelSource, type TensorDeclaration } from "@emu/popart";
import { toLiteral } from "@emu/popart/internal";
import { OutOfMemoryError, PoplarError, type Profile, SanitizerError, Target } from "@emu/poplar";
import { writeFileWhole } from "@emu/poplar/internal";
import { writeTensors } from "../tensor-files/write.js";
import { UsageError } from "../terminal/errors.js";
import type { Terminal } from "../terminal/terminal.js";
import { formatSummary } from "./format-summary.js";
import type { RunOptions } from "./options.js";
import { type Feed, summarise, summariseOutput } from "./summary.js";

/** A model, and how to get its inputs. */
export interface Job {
  name: string;
  model: ModelSource;
  dims?: ReadonlyMap<string, number>;
  feed(inputs: readonly TensorDeclaration[]): Feed[] | Promise<Feed[]>;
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

function openSession(
  { model, dims = new Map() }: Job,
  options: RunOptions,
  terminal: Terminal,
): InferenceSession {
  const { target: arch, ipus, tiles, threads, check, tolerate } = options;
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
        engineOptions: { threads, check, tolerateFindings: tolerate },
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
  const session = openSession(job, options, terminal);
  try {
    const feeds = await job.feed(session.inputs);
    const results = session.run(Object.fromEntries(feeds.map(({ name, tensor }) => [name, tensor])));
    const tensors = new Map(session.outputNames.map((name) => [name, toLiteral(name, results[name])]));
    const files = options.outputs === undefined ? undefined : writeTensors(options.outputs, tensors);
    const profile = session.getProfile();
    await writeProfile(job, profile, options);
    const outputs = [...tensors].map(([name, tensor]) => summariseOutput(name, tensor, files?.get(name)));
    const summary = {
      ...summarise(job.name, feeds, outputs, profile, options.check ?? false),
      report: options.report,
    };
    terminal.print(options.json ? JSON.stringify(summary, null, 2) : formatSummary(summary));
  } catch (error) {
    if (error instanceof OutOfMemoryError) await writeProfile(job, error.profile, options);
    if (error instanceof SanitizerError && (options.profile ?? options.report))
      await writeProfile(job, session.getProfile(), options);
    throw error;
  } finally {
    session.dispose();
  }
}
