/** Starts a job, and waits for it. */
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { PoplarError } from "@emu/poplar";
import { Interruption, ProgramFailure } from "../terminal/errors.js";
import type { Terminal } from "../terminal/terminal.js";
import { findProgram } from "./find-program.js";
import { isThisHost } from "./hosts.js";
import { type Failure, instanceCommand } from "./instance-script.js";
import { type Launch, throughMpirun, variablesOf } from "./mpirun.js";
import { checkLayout, describeTopology, type PoprunOptions } from "./options.js";
import { Output } from "./output.js";
import { quotedIfNeeded } from "./shell-words.js";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** The time that a job has to end once it is told to. */
const GRACE_MS = 4000;
/** A shell's status for a process that a signal ended is this plus the signal's number. */
const SIGNALLED = 128;

function makeFolder(): string {
  try {
    return mkdtempSync(join(resolve(tmpdir()), "emu-poprun-"));
  } catch (cause) {
    const reason = (cause as NodeJS.ErrnoException).code;
    throw new PoplarError(
      "write-failed",
      `Cannot make a folder in ${tmpdir()} (${reason}). Name another in TMPDIR.`,
      { cause },
    );
  }
}

function environmentOf({ executableCachePath }: PoprunOptions): NodeJS.ProcessEnv {
  const cache = executableCachePath && resolve(executableCachePath);
  return {
    // mpirun gives each instance a terminal, wherever the output goes in the end.
    ...(process.stdout.isTTY ? {} : { NODE_DISABLE_COLORS: "1" }),
    ...process.env,
    ...(cache ? { POPDIST_EXECUTABLE_CACHE_PATH: cache, EMU_CACHE_DIR: cache } : {}),
    EMU_POPRUN_FOLDER: undefined,
  };
}

function describe(instance: number, failure: Failure): string {
  if (failure === "unjoined")
    return `Instance ${instance} ended before popdist.init(), where another waits for it. Every instance must call it.`;
  const signal = Object.entries(constants.signals).find(([, number]) => SIGNALLED + number === failure)?.[0];
  const hint = signal === "SIGKILL" ? " The host may have run out of memory." : "";
  return `Instance ${instance} ${signal ? `was ended by ${signal} (status ${failure})` : `failed with status ${failure}`}.${hint}`;
}

/** Waits for the child and its output. A signal to this process stops the job. A lone instance leads a process group. */
async function supervise(
  child: ChildProcess,
  isLone: boolean,
): Promise<{ status: number; stoppedBy?: NodeJS.Signals }> {
  const send = (signal: NodeJS.Signals): void => {
    try {
      if (isLone && child.pid) process.kill(-child.pid, signal);
      else child.kill(signal);
    } catch {
      // The group has gone already.
    }
  };
  let stoppedBy: NodeJS.Signals | undefined;
  let deadline: NodeJS.Timeout | undefined;
  const setDeadline = (): void => {
    deadline ??= setTimeout(() => {
      send("SIGKILL");
      // Whatever still holds the pipes has left the job.
      for (const pipe of [child.stdout, child.stderr]) pipe?.destroy();
    }, GRACE_MS);
  };
  const stop = (signal: NodeJS.Signals): void => {
    if (!stoppedBy) send(isLone ? signal : "SIGTERM");
    stoppedBy ??= signal;
    setDeadline();
  };
  for (const signal of STOP_SIGNALS) process.on(signal, stop);
  child.on("exit", setDeadline);
  try {
    const [code, signal] = (await once(child, "close")) as [number | null, NodeJS.Signals];
    return { status: code ?? SIGNALLED + constants.signals[signal], stoppedBy };
  } finally {
    if (stoppedBy || child.exitCode !== 0) send("SIGKILL");
    clearTimeout(deadline);
    for (const signal of STOP_SIGNALS) process.off(signal, stop);
  }
}

async function run(terminal: Terminal, launch: Launch, options: PoprunOptions): Promise<void> {
  const [file, ...args] = launch.command;
  if (options.verbose) terminal.tell(launch.command.map(quotedIfNeeded).join(" "));
  const output = new Output(terminal, options);
  const isLone = launch.padding === undefined;
  const child = spawn(file, args, { env: launch.env, stdio: ["inherit", "pipe", "pipe"], detached: isLone });
  for (const name of ["stdout", "stderr"] as const) output.relay(name, child[name], launch.padding);
  const { status, stoppedBy } = await supervise(child, isLone).catch((cause) => {
    throw new ProgramFailure("instance-failed", `Cannot start ${file} (${cause.code}).`, 1);
  });
  if (stoppedBy) throw new Interruption(`Stopped by ${stoppedBy}.`, SIGNALLED + constants.signals[stoppedBy]);
  const [first] = output.failures.values();
  if (first) {
    const message = [...output.failures].map((failed) => describe(...failed)).join(" ");
    throw new ProgramFailure("instance-failed", message, first === "unjoined" ? 1 : first);
  }
  if (output.remarks !== "") terminal.tell(output.remarks.trimEnd());
  if (status !== 0)
    throw new ProgramFailure(
      "instance-failed",
      isLone ? describe(0, status) : `mpirun failed with status ${status}.`,
      status,
    );
}

export async function runJob(
  terminal: Terminal,
  program: string,
  args: readonly string[],
  options: PoprunOptions,
): Promise<void> {
  checkLayout(options);
  const words = [...findProgram(program), ...args];
  const hosts = options.host?.every(isThisHost) ? undefined : options.host;
  const command = instanceCommand(words, options, hosts ? [] : [process.pid]);
  const env = environmentOf(options);
  if (options.printTopology) terminal.tell(describeTopology(options));
  if (options.numInstances === 1 && !hosts)
    return run(terminal, { command, env: { ...env, ...variablesOf(options) } }, options);
  const folder = makeFolder();
  try {
    const instance = { command, env: { ...env, EMU_POPRUN_FOLDER: folder } };
    await run(terminal, throughMpirun(instance, options, hosts, folder), options);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
