/**
 * Compiles sources in a temporary folder. A program may run engines for hours with no turn of its event loop, so a
 * shell goes through the sources, and leaves files that say how far it has come.
 */
import { range } from "../base/arithmetic.js";
import { nodeModule, nodeProcess } from "../base/node.js";
import type { Toolchain } from "./toolchain.js";

const PURPOSE = "Native code";
const SHELL = "/bin/sh";
/** The shell's input closes when this process ends, in whatever way. The shell then ends its whole group. */
const WATCHDOG = 'exec 3<&0; (read line <&3; rm -rf "$PWD"; kill -KILL 0) &';

export class Build {
  readonly #folder: string;
  #group: number | undefined;

  constructor(
    private readonly toolchain: Toolchain,
    private readonly sources: readonly string[],
  ) {
    const { mkdtempSync } = nodeModule("node:fs", PURPOSE);
    const { resolve } = nodeModule("node:path", PURPOSE);
    this.#folder = mkdtempSync(resolve(nodeModule("node:os", PURPOSE).tmpdir(), "emu-kernels-"));
  }

  /** Compiles every source on every core, and returns what the compiler said. */
  runNow(): string {
    const jobs = nodeModule("node:os", PURPOSE).availableParallelism();
    const { spawnSync } = nodeModule("node:child_process", PURPOSE);
    return String(spawnSync(SHELL, this.#prepare("", jobs), this.#options()).stderr);
  }

  /** Starts on the sources, one after another. That never keeps this process alive. */
  start(): void {
    const child = nodeModule("node:child_process", PURPOSE).spawn(SHELL, this.#prepare(WATCHDOG, 1), {
      ...this.#options(),
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    child.on("error", () => {});
    if (child.pid === undefined) throw new Error("The shell did not start.");
    this.#group = child.pid;
    child.unref();
    (child.stdin as unknown as { unref(): void }).unref();
  }

  /** Whether the compiler is done with a source, well or not. */
  hasEnded(source: number): boolean {
    const { existsSync } = nodeModule("node:fs", PURPOSE);
    return existsSync(`${this.#folder}/${source}.ended`) || !existsSync(this.#folder);
  }

  /** The file that a source becomes, if it compiles. */
  library(source: number): string {
    return `${this.#folder}/${source}.so`;
  }

  /** Stops the compiler, and removes the folder. */
  dispose(): void {
    try {
      if (this.#group !== undefined) nodeProcess?.kill(-this.#group, "SIGKILL");
    } catch {
      // The group has gone already.
    }
    nodeModule("node:fs", PURPOSE).rmSync(this.#folder, { recursive: true, force: true, maxRetries: 2 });
  }

  #options(): { cwd: string; env: NodeJS.ProcessEnv } {
    return { cwd: this.#folder, env: { ...nodeProcess?.env, TMPDIR: this.#folder } };
  }

  /** Writes the sources, and returns the shell's arguments. The command is among those, and never part of the script. */
  #prepare(prologue: string, jobs: number): string[] {
    const { writeFileSync } = nodeModule("node:fs", PURPOSE);
    for (const [i, source] of this.sources.entries()) writeFileSync(`${this.#folder}/${i}.c`, source);
    const numbers = range(this.sources.length);
    const loops = range(jobs).map((job) => {
      const own = numbers.filter((i) => i % jobs === job).join(" ");
      return `for i in ${own}; do "$@" -shared -o $i.so $i.c -lm || rm -f $i.so; : > $i.ended; done &`;
    });
    return ["-c", [prologue, ...loops, "wait"].join("\n"), "sh", ...this.toolchain.command];
  }
}
