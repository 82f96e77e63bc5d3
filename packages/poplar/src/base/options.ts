import { PoplarError, show } from "./errors.js";
import { didYouMean } from "./nearest.js";

/** How one option is read. Poplar's `OptionFlags` hold strings, so each kind accepts those too. */
export interface Option<T> {
  readonly expected: string;
  readonly fallback: T;
  /** Returns `undefined` for a value that is not allowed. */
  parse(value: unknown): T | undefined;
}

export type ParsedOptions<S> = { readonly [K in keyof S]: S[K] extends Option<infer T> ? T : never };

function toNumber(value: unknown): number {
  if (typeof value === "number") return value;
  return typeof value === "string" && value.trim() !== "" ? Number(value) : Number.NaN;
}

/** The kinds of option. */
export const option = {
  flag(fallback: boolean): Option<boolean> {
    const values = new Map<unknown, boolean>([
      [true, true],
      ["true", true],
      [false, false],
      ["false", false],
    ]);
    return { expected: "true or false", fallback, parse: (value) => values.get(value) };
  },
  /** For a flag that a release ignored, and so must still take any value. A value other than true or false means `fallback`. */
  lenientFlag(fallback: boolean): Option<boolean> {
    const flag = option.flag(fallback);
    return { ...flag, parse: (value) => flag.parse(String(value)) ?? fallback };
  },
  number(fallback: number, min: number, max: number): Option<number> {
    const parse = (value: unknown): number | undefined => {
      const number = toNumber(value);
      return number >= min && number <= max ? number : undefined;
    };
    return { expected: `a number from ${min} to ${max}`, fallback, parse };
  },
  integer<F extends number | undefined>(
    fallback: F,
    min: number,
    max = Number.MAX_SAFE_INTEGER,
  ): Option<number | F> {
    const parse = (value: unknown): number | undefined => {
      const number = toNumber(value);
      return Number.isInteger(number) && number >= min && number <= max ? number : undefined;
    };
    const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
    return { expected: `an integer ${range}`, fallback, parse };
  },
  /** The first choice is the default. A `Type` stands for its name. */
  oneOf<const T extends string>(...choices: [T, ...T[]]): Option<T> {
    const expected = `one of ${choices.map(show).join(", ")}`;
    return {
      expected,
      fallback: choices[0],
      parse: (value) => choices.find((choice) => choice === String(value)),
    };
  },
  callback<T>(): Option<T | undefined> {
    return {
      expected: "a function",
      fallback: undefined,
      parse: (value) => (typeof value === "function" ? (value as T) : undefined),
    };
  },
  text<F extends string | undefined>(fallback: F): Option<string | F> {
    return {
      expected: "a string",
      fallback,
      parse: (value) => (typeof value === "string" ? value : undefined),
    };
  },
};

/**
 * Reads `given` against `schema`. `ignored` lists Poplar's own keys that cannot change a result here;
 * any other unknown key is an error that names the nearest known one.
 */
export function parseOptions<S extends Record<string, Option<unknown>>>(
  what: string,
  given: unknown,
  schema: S,
  ignored: readonly string[] = [],
): ParsedOptions<S> {
  if (given !== undefined && (typeof given !== "object" || given === null || Symbol.iterator in given)) {
    throw new PoplarError(
      "invalid-option",
      `${what}: the options must be an object, but are ${show(given)}.`,
    );
  }
  const parsed: Record<string, unknown> = {};
  for (const [key, { fallback }] of Object.entries(schema)) parsed[key] = fallback;
  for (const [key, value] of Object.entries(given ?? {})) {
    if (!Object.hasOwn(schema, key)) {
      if (ignored.includes(key)) continue;
      const hint = didYouMean(key, [...Object.keys(schema), ...ignored]);
      throw new PoplarError("invalid-option", `${what}: there is no option ${show(key)}.${hint}`);
    }
    if (value === undefined) continue;
    parsed[key] = schema[key].parse(value);
    if (parsed[key] === undefined) {
      const message = `${what}: the option ${show(key)} must be ${schema[key].expected}, but is ${show(value)}.`;
      throw new PoplarError("invalid-option", message);
    }
  }
  return parsed as ParsedOptions<S>;
}
