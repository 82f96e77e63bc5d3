import { DataFlow, InferenceSession, type TensorDeclaration } from "@emu/popart";
import { type SessionHooks, toHalves, toLiteral } from "@emu/popart/internal";
import { show } from "@emu/poplar/internal";
import { FileClaims } from "../files/claims.js";
import { tensorPaths, writeTensors } from "../tensor-files/write.js";
import type { Terminal } from "../terminal/terminal.js";
import { commandAdvice } from "./advice.js";
import { compare, defaultTolerance, findExpected, throwIfAnyDiffer } from "./compare.js";
import { type Lead, withLead } from "./feeds.js";
import { formatSummary, outputRows } from "./format-summary.js";
import type { RunOptions } from "./options.js";
import { replicasOf } from "./session-options.js";
import { type Feed, type Summary, summarise, summariseOutput } from "./summary.js";
import { type NamedModel, withSession, writeProfile } from "./with-session.js";

const CLAMPED_SHOWN = 3;

/** A model, and how to get its inputs. */
export interface Job extends NamedModel {
  /** Tells `claims` of the files that it is given. */
  feed(inputs: readonly TensorDeclaration[], claims: FileClaims): Feed[] | Promise<Feed[]>;
  /** Where to look for the outputs that `--compare` expects. */
  folders?(feeds: readonly Feed[]): string[];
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

async function runOnce(
  session: InferenceSession,
  job: Job,
  options: RunOptions,
  claims: FileClaims,
  terminal: Terminal,
): Promise<void> {
  const files = options.outputs === undefined ? undefined : tensorPaths(options.outputs, session.outputNames);
  for (const [name, path] of files ?? []) claims.writes(`--outputs (for ${show(name)})`, path);
  const counts: Lead = [
    [options.batchesPerStep ?? 1, "batch"],
    [replicasOf(options), "replica"],
  ];
  const lead = counts.filter(([size]) => size > 1);
  const feeds = withLead(await job.feed(session.inputs, claims), session.inputs, lead);
  const expected = options.compare
    ? await findExpected(session.outputNames, job.folders?.(feeds) ?? [])
    : undefined;
  for (const { path } of expected?.values() ?? []) claims.reads("--compare", path);
  const results = session.run(Object.fromEntries(feeds.map(({ name, tensor }) => [name, tensor])));
  const tensors = new Map(session.outputNames.map((name) => [name, toLiteral(name, results[name])]));
  if (files) await writeTensors(files, tensors);
  const profile = session.getProfile();
  await writeProfile(job.name, profile, options);
  const tolerance = options.tolerance ?? defaultTolerance(profile, tensors.values());
  const outputs = [...tensors].map(([name, tensor]) => {
    const file = expected?.get(name);
    return {
      ...summariseOutput(name, tensor, files?.get(name)),
      comparison: file && compare(tensor, file, tolerance, lead.length),
    };
  });

  const summary: Summary = { ...summarise(job.name, feeds, profile, options), outputs };
  terminal.print(
    options.json ? JSON.stringify(summary, null, 2) : formatSummary(summary, outputRows(outputs)),
  );
  throwIfAnyDiffer(outputs);
}

/** Runs a model once, writes the files that were asked for, and prints the summary. */
export function runModel(job: Job, options: RunOptions, terminal: Terminal): Promise<void> {
  // Release 0.1.0 let two results of a run share a file.
  const claims = new FileClaims(terminal, "mayWrite");
  if (typeof job.model === "string") claims.reads("the model", job.model);
  return withSession(job, options, terminal, {
    claims,
    hooks: hooksOf(options, job.dims ?? new Map(), terminal),
    open: (shared) =>
      new InferenceSession({ ...shared, dataFlow: new DataFlow(options.batchesPerStep, options.anchor) }),
    use: (session) => runOnce(session, job, options, claims, terminal),
  });
}
