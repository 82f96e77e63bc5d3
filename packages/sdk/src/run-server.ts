/** The process that a C++ program starts. */
import { format } from "node:util";
import { Worker } from "node:worker_threads";
import { isBackendInitialized } from "@emu/popdist";
import { CPP } from "./bindings/cpp.js";
import { Channel } from "./bridge/channel.js";
import { SERVER_DESCRIPTOR, STALE_SDK_STATUS } from "./bridge/protocol.js";
import { Server } from "./bridge/server.js";
import { digestOf, readSources } from "./folder/sources.js";

/** Time for an idle server to see the socket close, and to write its reports. */
const GRACE_MS = 3000;
const WATCH_MS = 250;

/** A server that is deep in a run reads no socket, so another thread watches for the program's death. */
const WATCHER = `
const { workerData: parent } = require("node:worker_threads");
setInterval(() => {
  if (process.ppid !== parent) setTimeout(() => process.kill(process.pid, "SIGKILL"), ${GRACE_MS});
}, ${WATCH_MS});`;

/** `digest` is that of the sources that the program's SDK folder was made from, and `parent` the program's process. */
export function runServer(digest: string, parent: number): never {
  if (digest !== digestOf(readSources())) process.exit(STALE_SDK_STATUS);
  new Worker(WATCHER, { eval: true, workerData: parent }).unref();
  const server = new Server(new Channel(SERVER_DESCRIPTOR), CPP);
  console.log = (...args) => server.print(false, `${format(...args)}\n`);
  console.warn = (...args) => server.print(true, `${format(...args)}\n`);
  server.serve();
  // A program that is still in a job has crashed, and a process that ends well would wait for the other instances.
  process.exit(isBackendInitialized() ? 1 : 0);
}
