/** Parsers of the arguments that commands share. What they refuse is a wrong call. */
import { statSync } from "node:fs";
import { InvalidArgumentError } from "commander";

/** A parser of integers from `least`. */
export function integerFrom(least: number): (text: string) => number {
  return (text) => {
    if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`It must be an integer of at least ${least}.`);
  };
}

/** A parser of the finite numbers that `accepts`, which `range` describes. */
export function numberIn(range: string, accepts: (value: number) => boolean): (text: string) => number {
  return (text) => {
    if (text.trim() !== "" && Number.isFinite(Number(text)) && accepts(Number(text))) return Number(text);
    throw new InvalidArgumentError(`It must be a number ${range}.`);
  };
}

export const nonNegative = numberIn("of at least 0", (value) => value >= 0);

/** Collects the values of a repeated option. */
export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** The value of an engine's or a session's option. Those read numbers and flags from text themselves. */
export function optionValue(text: string): unknown {
  if (!/^\s*[[{"]/.test(text)) return text;
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError(
      `Its value must be JSON, in quotes for the shell: 'KEY={"name":"value"}'.`,
    );
  }
}

/** A parser of some of `choices`, with commas between, which collects those of a repeated option. */
export function listOf(choices: readonly string[]): (text: string, earlier?: string[]) => string[] {
  return (text, earlier = []) => {
    const items = text.split(",");
    if (items.every((item) => choices.includes(item))) return [...earlier, ...items];
    throw new InvalidArgumentError(`It must be some of ${choices.join(", ")}, with commas between.`);
  };
}

export function existingPath(path: string): string {
  try {
    statSync(path);
    return path;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new InvalidArgumentError(
      code === "ENOENT" ? "There is no such file or folder." : `It cannot be read (${code}).`,
    );
  }
}

/** A path to write to. An unset shell variable must not mean the current folder. */
export function newPath(path: string): string {
  if (path !== "") return path;
  throw new InvalidArgumentError("It must be a path.");
}

/** A parser of a repeated `NAME=VALUE`, which collects them. The name ends at the first "=". */
export function assignments<T>(
  parse: (value: string) => T,
): (text: string, earlier?: Map<string, T>) => Map<string, T> {
  return (text, earlier = new Map()) => {
    const at = text.indexOf("=");
    if (at < 1) throw new InvalidArgumentError('It must be a name, then "=", then a value.');
    if (earlier.has(text.slice(0, at))) throw new InvalidArgumentError("That name is given twice.");
    return earlier.set(text.slice(0, at), parse(text.slice(at + 1)));
  };
}
