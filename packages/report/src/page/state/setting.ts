/** The kinds of value that the address holds. */
import type { Span } from "../../analysis/lane.js";
import type { Change } from "./address.js";

export interface Setting<T> {
  readonly key: string;
  /** The value where the address has none, or one that makes no sense for this profile. */
  readonly fallback: T;
  parse(text: string): T | undefined;
  print(value: T): string;
}

export function valueIn<T>(settings: URLSearchParams, { key, fallback, parse }: Setting<T>): T {
  const text = settings.get(key);
  return (text === null ? undefined : parse(text)) ?? fallback;
}

/** The fallback is left out of the address. */
export function set<T>({ key, fallback, print }: Setting<T>, value: T): Change {
  const text = print(value);
  return [key, text === print(fallback) ? undefined : text];
}

export function text(key: string): Setting<string> {
  return { key, fallback: "", parse: String, print: String };
}

export function flag(key: string, fallback: boolean): Setting<boolean> {
  return {
    key,
    fallback,
    parse: (given) => (given === "on" || given === "off" ? given === "on" : undefined),
    print: (value) => (value ? "on" : "off"),
  };
}

export function oneOf<T extends string>(key: string, choices: readonly T[], fallback: T): Setting<T> {
  return { key, fallback, parse: (given) => choices.find((choice) => choice === given), print: String };
}

/** A whole number below `count`. */
export function index<T extends number | undefined>(
  key: string,
  count: number,
  fallback: T,
): Setting<number | T> {
  const parse = (given: string): number | undefined =>
    /^\d+$/.test(given) && Number(given) < count ? Number(given) : undefined;
  return { key, fallback, parse, print: String };
}

/** A stretch from 0 to `whole` that is at least `least` long. */
export function span(key: string, whole: number, least: number, fallback: Span): Setting<Span> {
  return {
    key,
    fallback,
    parse(given) {
      const [start, end] = /^([\d.]+)-([\d.]+)$/.exec(given)?.slice(1).map(Number) ?? [];
      const length = Math.min(whole, Math.max(least, end - start));
      if (!(start < end && start < whole)) return undefined;
      return { start: Math.min(start, whole - length), end: Math.min(start + length, whole) };
    },
    print({ start, end }) {
      // To well under a pixel.
      const decimals = Math.max(0, Math.ceil(3.5 - Math.log10(end - start || 1)));
      return [start, end].map((edge) => Number(edge.toFixed(decimals))).join("-");
    },
  };
}
