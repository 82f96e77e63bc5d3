import { PoplarError, show } from "./errors.js";

const CODE = "callback-failed";

/** A user's function, made to fail with a code. `what` starts the message, as in `The callback onProgress`. */
export function guarded<A extends unknown[]>(
  what: string,
  callback: (...args: A) => unknown,
): (...args: A) => void {
  return (...args) => {
    try {
      callback(...args);
    } catch (cause) {
      // A session's callback runs inside its engine's, and is the one to name.
      if (cause instanceof PoplarError && cause.code === CODE) throw cause;
      const thrown = cause instanceof Error ? `${cause.name}: ${cause.message}` : show(cause);
      throw new PoplarError(CODE, `${what} threw ${thrown}`, { cause });
    }
  };
}

/** `guarded`, for a value that may not be a function. `what` is the callback's owner, as in `the stream "in"`. */
export function checkCallback<A extends unknown[]>(
  what: string,
  callback: (...args: A) => void,
): (...args: A) => void {
  if (typeof callback !== "function")
    throw new PoplarError(
      "invalid-argument",
      `The callback of ${what} must be a function, but is ${show(callback)}.`,
    );
  return guarded(`The callback of ${what}`, callback);
}
