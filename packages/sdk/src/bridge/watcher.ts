/** The thread that hears of the program while the server is busy. */
import { Worker } from "node:worker_threads";

/** Time for an idle server to see the socket close, and to write its reports. */
const GRACE_MS = 3000;
const WATCH_MS = 250;
/** In place of the number of a call to interrupt. */
export const EVERY_CALL = -1;

/**
 * A server that is deep in a run reads no socket, so another thread watches for the program's death, and listens to the
 * control socket if there is one.
 */
const WATCHER = `
const { parent, control, interrupted } = require("node:worker_threads").workerData;
setInterval(() => {
  if (process.ppid !== parent) setTimeout(() => process.kill(process.pid, "SIGKILL"), ${GRACE_MS});
}, ${WATCH_MS});
if (interrupted)
  new (require("node:net").Socket)({ fd: control, readable: true, writable: false })
    .on("data", (words) => Atomics.store(interrupted, 0, words.readInt32LE(words.length - 4)))
    .on("error", () => {})
    .on("close", () => Atomics.store(interrupted, 0, ${EVERY_CALL}));`;

export function watch(workerData: { parent: number; control?: number; interrupted?: Int32Array }): void {
  new Worker(WATCHER, { eval: true, workerData }).unref();
}
