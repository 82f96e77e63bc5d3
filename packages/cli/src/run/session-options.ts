/** Turns the command line's flags into a session's options. */
import type { SessionOptions } from "@emu/popart";
import { SESSION_OPTION_KEYS } from "@emu/popart/internal";
import { didYouMean, ENGINE_OPTION_KEYS, readEngineOptions, show } from "@emu/poplar/internal";
import { UsageError } from "../terminal/errors.js";
import type { RunOptions } from "./options.js";

type Options = Record<string, unknown>;

/** A flag wins over `--option`. The session checks the values. */
export function userOptionsOf(options: RunOptions): SessionOptions {
  const { option = new Map<string, unknown>(), partials, threads, check, checkFloats, tolerate } = options;
  const [session, engine]: Options[] = [{}, {}];
  for (const [key, value] of option) {
    if (SESSION_OPTION_KEYS.includes(key)) session[key] = value;
    else if (ENGINE_OPTION_KEYS.includes(key)) engine[key] = value;
    else {
      const hint = didYouMean(key, [...SESSION_OPTION_KEYS, ...ENGINE_OPTION_KEYS]);
      throw new UsageError(
        "invalid-option",
        `Neither a session nor an engine has the option ${show(key)}.${hint}`,
      );
    }
  }
  const merge = (key: string, more: Options): void => {
    const nested = session[key] ?? {};
    if (typeof nested !== "object" || Array.isArray(nested))
      throw new UsageError(
        "invalid-option",
        `The option ${show(key)} takes a JSON object, not ${show(nested)}.`,
      );
    session[key] = {
      ...nested,
      ...Object.fromEntries(Object.entries(more).filter(([, value]) => value !== undefined)),
    };
  };
  merge("engineOptions", engine);
  merge("engineOptions", { threads, check, floatingPointChecks: checkFloats, tolerateFindings: tolerate });
  merge("convolutionOptions", { partialsType: partials });
  if (options.cache === false) session.enableEngineCaching = false;
  return { ...session, ...(partials && { partialsTypeMatMuls: partials }) };
}

/** How many replicas the options ask for. The session refuses a count that this passes over. */
export function replicasOf(options: RunOptions): number {
  const count = Number(options.option?.get("replicatedGraphCount"));
  return Number.isInteger(count) && count > 1 ? count : 1;
}

/** The engine's options, once a session has accepted them. */
export function engineSettingsOf(options: RunOptions): ReturnType<typeof readEngineOptions> {
  const { enableFloatingPointChecks, engineOptions } = userOptionsOf(options);
  return readEngineOptions({ floatingPointChecks: enableFloatingPointChecks, ...engineOptions });
}
