import { setImmediate } from "node:timers/promises";

export const STOP_SIGNALS = ["SIGINT", "SIGTERM"] as const;

/** Lets `action` tidy up before Ctrl-C or SIGTERM ends the process. `action` hears of the signal at its next `await`. */
export async function holdingSignals<T>(action: (stop: AbortSignal) => T | Promise<T>): Promise<T> {
  const controller = new AbortController();
  let held: NodeJS.Signals | undefined;
  const hold = (signal: NodeJS.Signals): void => {
    held ??= signal;
    controller.abort();
  };
  for (const signal of STOP_SIGNALS) process.on(signal, hold);
  try {
    return await action(controller.signal);
  } finally {
    // A signal is delivered as the event loop polls, which it is sure to do only between two turns.
    await setImmediate();
    await setImmediate();
    for (const signal of STOP_SIGNALS) process.off(signal, hold);
    // Any other listener has heard the signal too, and decides.
    if (held && process.listenerCount(held) === 0) process.kill(process.pid, held);
  }
}
