/** The process that a C++ program or a Python script starts. */
import { format } from "node:util";
import { isBackendInitialized } from "@emu/popdist";
import { PoplarError } from "@emu/poplar";
import { setInterruptCheck, useDescriptorsOf } from "@emu/poplar/internal";
import { Channel } from "./bridge/channel.js";
import { SERVER_DESCRIPTOR, STALE_SDK_STATUS } from "./bridge/protocol.js";
import { Server } from "./bridge/server.js";
import { EVERY_CALL, watch } from "./bridge/watcher.js";
import { digestOf, digestOfPython, readPython, readSources } from "./folder/sources.js";

function serve(server: Server, parent: number): never {
  useDescriptorsOf(parent);
  console.log = (...args) => server.print(false, `${format(...args)}\n`);
  console.warn = (...args) => server.print(true, `${format(...args)}\n`);
  server.serve();
  // A program that is still in a job has crashed, and a process that ends well would wait for the other instances.
  process.exit(isBackendInitialized() ? 1 : 0);
}

/** `digest` is that of the sources that the program's SDK folder was made from, and `parent` the program's process. */
export async function runServer(digest: string, parent: number): Promise<never> {
  if (digest !== digestOf(readSources())) process.exit(STALE_SDK_STATUS);
  watch({ parent });
  // Each language loads only its own bindings.
  const { CPP } = await import("./bindings/cpp.js");
  return serve(new Server(new Channel(SERVER_DESCRIPTOR), CPP), parent);
}

/** The script's messages come by the descriptor `socket`. By `control` comes a word for each call to interrupt: its number. */
export async function runPythonServer(
  digest: string,
  parent: number,
  socket: number,
  control: number,
): Promise<never> {
  if (digest !== digestOfPython(readPython())) process.exit(STALE_SDK_STATUS);
  const interrupted = new Int32Array(new SharedArrayBuffer(4));
  watch({ parent, control, interrupted });
  const { PYTHON } = await import("./python/index.js");
  const server = new Server(new Channel(socket), PYTHON);
  setInterruptCheck(() => {
    const number = Atomics.load(interrupted, 0);
    if (number === server.runningCall || number === EVERY_CALL)
      throw new PoplarError("aborted", "The script has interrupted the call.");
  });
  return serve(server, parent);
}
