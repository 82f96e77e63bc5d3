/** Every error that the emulator raises. `code` is stable; the message is for people. */
export class PoplarError extends Error {
  /** What kind of thing went wrong, such as `"unmapped"`. docs/errors.md lists them all. */
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.name = new.target.name;
    this.code = code;
  }

  /** @internal Puts words in front of the message, also in the stack, by which an uncaught error is printed. */
  prefix(words: string): void {
    const { message, stack = "" } = this;
    this.message = words + message;
    this.stack = stack.replace(message, () => this.message);
  }
}

/** A short rendering of any value that a user passed, for a message. */
export function show(value: unknown): string {
  return showWithin(value, 3);
}

function showWithin(value: unknown, levels: number): string {
  if (typeof value === "string")
    return JSON.stringify(value.length > 200 ? `${value.slice(0, 200)}…` : value);
  if (Array.isArray(value)) {
    const items = value.slice(0, levels > 0 ? 16 : 0).map((item) => showWithin(item, levels - 1));
    return `[${(items.length < value.length ? [...items, "…"] : items).join(", ")}]`;
  }
  if (typeof value === "function") return "a function";
  if (typeof value === "object" && value !== null) return `a ${value.constructor?.name ?? "plain object"}`;
  return String(value);
}

/** Returns `value` if it is an integer from `min` to `max`, both included, and throws `code` if not. */
export function checkInteger(
  what: string,
  value: unknown,
  min: number,
  max: number,
  code = "invalid-argument",
): number {
  if (Number.isInteger(value) && (value as number) >= min && (value as number) <= max) return value as number;
  const range = max >= Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
  throw new PoplarError(code, `${what} must be an integer ${range}, but is ${show(value)}.`);
}

/** Returns `value` if it is an instance of `kind`, and throws `invalid-argument` if not. */
export function checkInstance<T>(what: string, value: unknown, kind: { prototype: T; name: string }): T {
  if (value instanceof (kind as unknown as new () => T)) return value as T;
  throw new PoplarError("invalid-argument", `${what} must be a ${kind.name}, but is ${show(value)}.`);
}

/** Returns `value` if it is an array, and throws `invalid-argument` if not. */
export function checkArray<T>(api: string, value: readonly T[]): readonly T[] {
  if (Array.isArray(value)) return value;
  throw new PoplarError("invalid-argument", `${api} takes an array, not ${show(value)}.`);
}

/** Ends a dispatch on kinds. A kind that has no case of its own is then a compile error. */
export function unreachable(value: never): never {
  throw new TypeError(`There is no case for ${show((value as { kind?: unknown }).kind)}.`);
}
