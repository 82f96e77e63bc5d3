/** `autoReport.all`: keeps profile.json and report.html up to date, from any program. */
import { nodeModule, nodeProcess, writeFileWhole } from "../base/node.js";
import type { Profile } from "../profile/format.js";
import { currentJob } from "../replicas/job.js";
import type { Settings } from "./options.js";

type Renderer = (profile: Profile) => string;

/** The first few changes are written at once. After those, writing takes a small share of the time at most. */
const EAGER_WRITES = 4;
const PAUSE_PER_WRITE_TIME = 20;
const LEAST_PAUSE_MS = 1000;

/** For each folder, the report whose files are behind. */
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

export class AutoReport {
  #writes = 0;
  #nextWriteAt = 0;

  private constructor(
    private readonly directory: string,
    private readonly profile: () => Profile,
  ) {}

  static of(settings: Settings, profile: () => Profile): AutoReport | undefined {
    if (!settings["autoReport.all"]) return undefined;
    // The instances of a job share their options, and would overwrite each other's files.
    const instance = currentJob()?.instance;
    const own = instance ? `instance_${instance}` : "";
    return new AutoReport(
      nodeModule("node:path", "autoReport.all").resolve(settings["autoReport.directory"], own),
      profile,
    );
  }

  write(): void {
    const started = performance.now();
    behind.delete(this.directory);
    const profile = this.profile();
    writeFileWhole(`${this.directory}/profile.json`, JSON.stringify(profile));
    if (renderer === undefined) renderer = findRenderer();
    if (renderer) writeFileWhole(`${this.directory}/report.html`, renderer(profile));
    const now = performance.now();
    if (++this.#writes > EAGER_WRITES)
      this.#nextWriteAt = now + Math.max(LEAST_PAUSE_MS, PAUSE_PER_WRITE_TIME * (now - started));
  }

  /** Writes now, or else after a later change, at `flush` or when the process ends. */
  changed(): void {
    behind.set(this.directory, this);
    if (performance.now() >= this.#nextWriteAt) this.flush();
    else if (!nodeProcess?.listeners("exit").includes(flushAll)) nodeProcess?.on("exit", flushAll);
  }

  /** Writes what is behind. It only warns of a failure, since the caller may have an error of its own to raise. */
  flush(): void {
    try {
      if (behind.get(this.directory) === this) this.write();
    } catch (error) {
      this.#nextWriteAt = Infinity;
      console.warn(`autoReport.all: ${(error as Error).message}`);
    }
  }
}
