/**
 * Compiles sources in a temporary folder. A program may run engines for hours with no turn of its event loop, so a
 * shell goes through the sources, and leaves files that say how far it has come.
 */
import type { SpawnOptions } from "node:child_process";
import { range } from "../base/arithmetic.js";
import { nodeModule, nodeProcess, ownCores } from "../base/node.js";
import type { Toolchain } from "./toolchain.js";

const PURPOSE = "Native code";
const SHELL = "/bin/sh";
/**
 * The shell's file 3 closes when this process ends, in whatever way. The watchdog then stops the rest of the shell's
 * group, so that nothing adds to the folder while it is removed.
 */
const WATCHDOG = `(read line <&3; trap "" TERM; kill -TERM -$$; rm -rf "$PWD"; kill -KILL -$$) & watchdog=$!`;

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
    const jobs = ownCores(PURPOSE);
    const { spawnSync } = nodeModule("node:child_process", PURPOSE);
    const options = this.#options("pipe");
    return String(spawnSync(SHELL, this.#prepare(jobs, "kill -KILL $watchdog"), options).stderr);
  }

  /** Starts on the sources, one after another. That never keeps this process alive. */
  start(): void {
    const { spawn } = nodeModule("node:child_process", PURPOSE);
    // The watchdog stays, since the folder outlasts the compiler.
    const child = spawn(SHELL, this.#prepare(1, "wait"), this.#options("ignore"));
    child.on("error", () => {});
    if (child.pid === undefined) throw new Error("The shell did not start.");
    this.#group = child.pid;
    child.unref();
    (child.stdio[3] as unknown as { unref(): void }).unref();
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

  #options(stderr: "pipe" | "ignore"): SpawnOptions {
    const env = { ...nodeProcess?.env, TMPDIR: this.#folder };
    return { cwd: this.#folder, env, detached: true, stdio: ["ignore", "ignore", stderr, "pipe"] };
  }

  /** Writes the sources, and returns the shell's arguments. The command is among those, and never part of the script. */
  #prepare(jobs: number, epilogue: string): string[] {
    const { writeFileSync } = nodeModule("node:fs", PURPOSE);
    for (const [i, source] of this.sources.entries()) writeFileSync(`${this.#folder}/${i}.c`, source);
    const numbers = range(this.sources.length);
    const loops = range(jobs).map((job) => {
      const own = numbers.filter((i) => i % jobs === job).join(" ");
      return `for i in ${own}; do "$@" -shared -o $i.so $i.c -lm || rm -f $i.so; : > $i.ended; done & loops="$loops $!"`;
    });
    const script = [WATCHDOG, "loops=", ...loops, "wait $loops", epilogue];
    return ["-c", script.join("\n"), "sh", ...this.toolchain.command];
  }
}
