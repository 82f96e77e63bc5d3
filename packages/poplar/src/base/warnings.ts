import { guarded } from "./callbacks.js";

/** Told of what still runs, but is suspect. */
export type WarningCallback = (message: string) => void;

/** Passes each message on once: by default, to stderr. */
export function warnOnce(
  report: WarningCallback = (message) => console.warn(`Warning: ${message}`),
): WarningCallback {
  const warned = new Set<string>();
  const tell = guarded("The callback onWarning", report);
  return (message) => {
    if (warned.has(message)) return;
    warned.add(message);
    tell(message);
  };
}
