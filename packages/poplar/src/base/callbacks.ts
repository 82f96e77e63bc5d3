import { PoplarError, show } from "./errors.js";

const CODE = "callback-failed";

/** A user's function, made to fail with a code. `what` starts the message, as in `The callback onProgress`. */
export function guarded<A extends unknown[], R>(
  what: string,
  callback: (...args: A) => R,
): (...args: A) => R {
  return (...args) => {
    try {
      return callback(...args);
    } catch (cause) {
      // A session's callback runs inside its engine's, and is the one to name.
      if (cause instanceof PoplarError && cause.code === CODE) throw cause;
      const thrown = cause instanceof Error ? `${cause.name}: ${cause.message}` : show(cause);
      throw new PoplarError(CODE, `${what} threw ${thrown}`, { cause });
    }
  };
}

/** Whether `result` is what an async function returns. */
export function isPromise(result: unknown): boolean {
  return typeof (result as PromiseLike<unknown> | undefined)?.then === "function";
}

/** The warning for a function of the user's that gave a promise. `what` starts the message. */
export function notAwaited(what: string): string {
  return `${what} returned a promise, which is not awaited: a run is synchronous, and does not see what happens after the first await. Await the data before the run, and make the function synchronous.`;
}

/**
 * `guarded`, for a callback that a run takes data from or lends data to, and that may not be a function. `what` is the
 * callback's owner, as in `the stream "in"`.
 */
export function checkCallback<A extends unknown[], R>(
  what: string,
  callback: (...args: A) => R,
  warn: (message: string) => void,
): (...args: A) => R {
  if (typeof callback !== "function")
    throw new PoplarError(
      "invalid-argument",
      `The callback of ${what} must be a function, but is ${show(callback)}.`,
    );
  const name = `The callback of ${what}`;
  const call = guarded(name, callback);
  return (...args) => {
    const result = call(...args);
    if (isPromise(result)) warn(notAwaited(name));
    return result;
  };
}
