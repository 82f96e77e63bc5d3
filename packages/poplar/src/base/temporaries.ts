/**
 * Names for temporary files and folders, which go when this process ends in whatever way. A library must leave the
 * signals to its program, so a shell does the removing: it collects the names, and wakes when its input closes.
 */
import type { Socket } from "node:net";
import { nodeModule, nodeProcess } from "./node.js";

const PURPOSE = "Writing a file";
/** `read` fails on a line that was cut short, so only a whole prefix is ever used. */
const SWEEP = `trap "" HUP INT TERM
while IFS= read -r prefix; do set -- "$@" "$prefix"; done
for prefix; do for file in "$prefix"*.tmp; do [ ! -e "$file" ] || rm -rf -- "$file"; done; done`;
const STDERR = 2;

/** The name of a file that is being written, or that was when the host went down. */
export const TEMPORARY_FILE = /^\.emu-\d+-[0-9a-z]*\.tmp$/;

/** Threads, and processes of different containers, can have one process id. */
const PREFIX = `.emu-${nodeProcess?.pid}-${Math.random().toString(36).slice(2, 12).padEnd(10, "0")}`;
const swept = new Set<string>();
let sweeper: Socket | null | undefined;
let count = 0;

/** `null` on a host that has no shell, or allows none. */
function startSweeper(): Socket | null {
  try {
    // The shell holds our stderr open, so whoever reads that to its end finds the files gone.
    const child = nodeModule("node:child_process", PURPOSE).spawn("/bin/sh", ["-c", SWEEP], {
      cwd: "/",
      env: { PATH: `/bin:/usr/bin:${nodeProcess?.env.PATH}` },
      detached: true,
      stdio: ["pipe", "ignore", "ignore", STDERR],
    });
    child.on("error", () => {}).unref();
    return (child.stdin as Socket).on("error", () => {}).unref();
  } catch {
    return null;
  }
}

/** A new path in `folder`. Whoever makes something there should still remove it, or rename it. */
export function temporaryIn(folder: string): string {
  const prefix = nodeModule("node:path", PURPOSE).resolve(folder, PREFIX);
  if (!swept.has(prefix) && !prefix.includes("\n")) {
    swept.add(prefix);
    if (sweeper === undefined) sweeper = startSweeper();
    sweeper?.write(`${prefix}\n`);
  }
  return `${prefix}${(count++).toString(36)}.tmp`;
}
