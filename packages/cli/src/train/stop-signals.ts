import { setImmediate } from "node:timers/promises";
import { STOP_SIGNALS } from "../terminal/signals.js";

/** Turns Ctrl-C into a request to stop. */
export class StopSignals {
  #isListening = false;
  #isRaised = false;
  readonly #listener = (): void => {
    this.#isRaised = true;
  };

  /**
   * Call it once there is something to lose. Until then a signal ends the process at once, which a listener could not
   * do while the model compiles. From then until `close`, not even a second signal cuts the saving short.
   */
  listen(): void {
    if (!this.#isListening) for (const signal of STOP_SIGNALS) process.on(signal, this.#listener);
    this.#isListening = true;
  }

  /** Yields to the event loop, which delivers signals. */
  async isRaised(): Promise<boolean> {
    await setImmediate();
    return this.#isRaised;
  }

  close(): void {
    for (const signal of STOP_SIGNALS) process.off(signal, this.#listener);
  }
}
