import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { hasMpi } from "@emu/testing";
import { onTestFinished } from "vitest";

const EMU = fileURLToPath(new URL("../../bin/emu.js", import.meta.url));
const HAS_MPI = hasMpi();

export const needMpi = (skip) => skip(!HAS_MPI, "needs Open MPI");
export const programPath = (name) => fileURLToPath(new URL(`instances/${name}.mjs`, import.meta.url));
export const layout = (replicas, instances) => [
  "--num-replicas",
  `${replicas}`,
  "--num-instances",
  `${instances}`,
];

/** Starts the built `emu poprun`, in a process group of its own, as a shell would. */
export function startPoprun(args, options = {}, onFinished = onTestFinished) {
  const child = spawn(process.execPath, [EMU, "poprun", ...args], { detached: true, ...options });
  onFinished(() => void child.kill("SIGKILL"));
  const written = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"])
    child[name].setEncoding("utf8").on("data", (text) => (written[name] += text));
  /** The whole lines that an instance has printed, without their tags. */
  const linesOf = (instance) =>
    [...written.stdout.matchAll(new RegExp(`^\\[1,${instance}\\]<stdout>:(.*)\n`, "gm"))].map(
      (match) => match[1],
    );
  return {
    child,
    ended: once(child, "close").then(([status]) => ({ status, ...written, linesOf })),
    /** Waits for the first line of each instance. */
    async firstLines(instances) {
      const firsts = () => Array.from({ length: instances }, (_, i) => linesOf(i)[0]);
      while (firsts().includes(undefined)) await once(child.stdout, "data");
      return firsts();
    },
  };
}

export const poprun = (args, options = {}) => startPoprun(args, options).ended;

/** A process that has ended may stay as a zombie, where nothing reaps orphans. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
