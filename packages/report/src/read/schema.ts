/** Checks of untrusted JSON. */
import { show } from "@emu/poplar/internal";

/** Returns what is wrong, starting with the path to it, or `undefined`. */
export type Check = (value: unknown) => string | undefined;

export function satisfying(expected: string, accepts: (value: unknown) => boolean): Check {
  return (value) => {
    if (accepts(value)) return undefined;
    return value === undefined ? " is missing" : ` must be ${expected}, but is ${show(value)}`;
  };
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export const text: Check = satisfying("a string", (value) => typeof value === "string");
export const flag: Check = satisfying("true or false", (value) => typeof value === "boolean");
export const amount: Check = satisfying(
  "a number of at least 0",
  (value) => Number.isFinite(value) && (value as number) >= 0,
);
const anObject = satisfying("an object", isObject);
const anArray = satisfying("an array", Array.isArray);

export function integer(min: number, max: number): Check {
  return satisfying(
    `an integer from ${min} to ${max}`,
    (value) => Number.isInteger(value) && (value as number) >= min && (value as number) <= max,
  );
}

export function oneOf(...choices: string[]): Check {
  return satisfying(`one of ${show(choices)}`, (value) => choices.includes(value as string));
}

/** `check`, unless the value is `exception`. */
export function or(exception: unknown, check: Check): Check {
  return (value) => (value === exception ? undefined : check(value));
}

/** An array whose item at `i` passes `checkAt(i)`. */
export function indexedList(checkAt: (i: number) => Check, length?: number): Check {
  return (value) => {
    if (!Array.isArray(value)) return anArray(value);
    if (length !== undefined && value.length !== length)
      return ` must have ${length} entries, but has ${value.length}`;
    for (let i = 0; i < value.length; i++) {
      const problem = checkAt(i)(value[i]);
      if (problem) return `[${i}]${problem}`;
    }
    return undefined;
  };
}

export function list(check: Check, length?: number): Check {
  return indexedList(() => check, length);
}

/** An object with at least these keys. */
export function record(checks: Readonly<Record<string, Check>>): Check {
  return (value) => {
    if (!isObject(value)) return anObject(value);
    for (const key in checks) {
      const problem = checks[key](value[key]);
      if (problem) return `.${key}${problem}`;
    }
    return undefined;
  };
}

/** An object whose `kind` chooses its other keys. */
export function variant(kinds: Readonly<Record<string, Readonly<Record<string, Check>>>>): Check {
  const known = record({ kind: oneOf(...Object.keys(kinds)) });
  return (value) => known(value) ?? record(kinds[(value as { kind: string }).kind])(value);
}
