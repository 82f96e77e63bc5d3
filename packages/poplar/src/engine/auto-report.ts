/** `autoReport.all`: keeps profile.json and report.html up to date, from any program. */
import { nodeModule, nodeProcess } from "../base/node.js";
import { writeFileWhole } from "../base/write-file.js";
import type { Profile } from "../profile/format.js";
import { currentJob } from "../replicas/job.js";
import type { Settings } from "./options.js";

type Renderer = (profile: Profile) => string;

/** The first few changes are written at once. After those, writing takes a small share of the time at most. */
const EAGER_WRITES = 4;
const PAUSE_PER_WRITE_TIME = 20;
const LEAST_PAUSE_MS = 1000;

/** For each profile's path, the report whose files are behind. */
const behind = new Map<string, AutoReport>();
let renderer: Renderer | null | undefined;

/** This package sits below @emu/report, so it looks for it: from the program, the current folder, and beside itself. */
function findRenderer(): Renderer | null {
  const { createRequire } = nodeModule("node:module", "autoReport.all");
  const { resolve } = nodeModule("node:path", "autoReport.all");
  const here = import.meta.url;
  const origins = [resolve(nodeProcess?.argv[1] ?? "_"), resolve("_"), here, new URL("../../report/_", here)];
  for (const origin of origins) {
    try {
      return createRequire(origin)("@emu/report").renderHtml;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "MODULE_NOT_FOUND") throw error;
    }
  }
  console.warn("autoReport.all writes only profile.json here. Install @emu/report to get report.html too.");
  return null;
}

function flushAll(): void {
  for (const report of behind.values()) report.flush();
}

/** The paths of the profile and the page, if `settings` ask for them. */
export function autoReportFiles(settings: Settings): readonly [profile: string, page: string] | undefined {
  if (!settings["autoReport.all"]) return undefined;
  const { resolve } = nodeModule("node:path", "autoReport.all");
  // The instances of a job share their options, and would overwrite each other's files.
  const instance = currentJob()?.instance;
  const folder = resolve(settings["autoReport.directory"], instance ? `instance_${instance}` : "");
  return [resolve(folder, "profile.json"), resolve(folder, "report.html")];
}

export class AutoReport {
  #writes = 0;
  #nextWriteAt = 0;

  private constructor(
    private readonly profilePath: string,
    private readonly pagePath: string,
    private readonly profile: () => Profile,
  ) {}

  static of(settings: Settings, profile: () => Profile): AutoReport | undefined {
    const files = autoReportFiles(settings);
    return files && new AutoReport(...files, profile);
  }

  write(): void {
    const started = performance.now();
    behind.delete(this.profilePath);
    const profile = this.profile();
    writeFileWhole(this.profilePath, JSON.stringify(profile));
    if (renderer === undefined) renderer = findRenderer();
    if (renderer) writeFileWhole(this.pagePath, renderer(profile));
    const now = performance.now();
    if (++this.#writes > EAGER_WRITES)
      this.#nextWriteAt = now + Math.max(LEAST_PAUSE_MS, PAUSE_PER_WRITE_TIME * (now - started));
  }

  /** Writes now, or else after a later change, at `flush` or when the process ends. */
  changed(): void {
    behind.set(this.profilePath, this);
    if (performance.now() >= this.#nextWriteAt) this.flush();
    else if (!nodeProcess?.listeners("exit").includes(flushAll)) nodeProcess?.on("exit", flushAll);
  }

  /** Writes what is behind. It only warns of a failure, since the caller may have an error of its own to raise. */
  flush(): void {
    try {
      if (behind.get(this.profilePath) === this) this.write();
    } catch (error) {
      this.#nextWriteAt = Infinity;
      console.warn(`autoReport.all: ${(error as Error).message}`);
    }
  }
}
