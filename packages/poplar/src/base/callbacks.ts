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
