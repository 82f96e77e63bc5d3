/** Sides that start a new process for each run. */
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Side } from "./benchmark.js";

/** Makes each Node process, be it the program or a C++ program's server, report its peak memory as it ends. */
const REPORT_MEMORY = encodeURIComponent(
  'import { appendFileSync } from "node:fs";' +
    'process.on("exit", () => appendFileSync(process.env.EMU_BENCH_PEAK, " " + process.resourceUsage().maxRSS));',
);

/** Whether each run starts with empty caches, or has what the runs before it left. */
export type Caches = "empty" | "kept";

/** Gives a command's words. Files that they name can go in `folder`. */
type Words<Data> = (data: Data, folder: string) => Promise<string[]>;

/** `words` gives the program and its arguments. */
export function command<Data>(label: string, words: Words<Data>, caches: Caches = "kept"): Side<Data> {
  return {
    label,
    async open(data) {
      const folder = mkdtempSync(join(tmpdir(), "emu-bench-"));
      const [program, ...args] = await words(data, folder);
      const peaks = join(folder, "peaks");
      return {
        run() {
          rmSync(peaks, { force: true });
          const env = {
            ...process.env,
            NODE_OPTIONS: `--import=data:text/javascript,${REPORT_MEMORY}`,
            EMU_BENCH_PEAK: peaks,
            EMU_CACHE_DIR: caches === "empty" ? mkdtempSync(join(folder, "cache-")) : join(folder, "cache"),
          };
          const { status, stderr } = spawnSync(program, args, { encoding: "utf8", env });
          if (status !== 0) throw new Error(stderr);
        },
        // Each program's results are checked by its tests, or by the program.
        outputs: () => ({}),
        peakBytes: () => Math.max(...readFileSync(peaks, "utf8").split(" ").map(Number)) * 1024,
        dispose: () => rmSync(folder, { recursive: true }),
      };
    },
  };
}

export function node<Data>(label: string, args: Words<Data>, caches?: Caches): Side<Data> {
  return command(label, async (data, folder) => [process.execPath, ...(await args(data, folder))], caches);
}
