import type { SourceLocation } from "@emu/poplar";
import { withCommas } from "@emu/poplar/internal";

function scaled(value: number, base: number, units: readonly string[]): string {
  let unit = 0;
  let size = value;
  for (; size >= base && unit < units.length - 1; unit++) size /= base;
  const decimals = size >= 100 || Number.isInteger(size) ? 0 : size >= 10 ? 1 : 2;
  return `${withCommas(size, decimals)} ${units[unit]}`.trimEnd();
}

export function formatBytes(bytes: number): string {
  return scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
}

export function formatLarge(count: number): string {
  return scaled(count, 1000, ["", "k", "M", "G", "T", "P"]);
}

export function formatSeconds(seconds: number): string {
  return scaled(seconds * 1e9, 1000, ["ns", "µs", "ms", "s"]);
}

export function formatShare(part: number, whole: number): string {
  const percent = whole > 0 ? (100 * part) / whole : 0;
  const nearAnEnd = (percent > 0 && percent < 10) || (percent > 99 && percent < 101 && percent !== 100);
  return `${withCommas(percent, nearAnEnd ? 1 : 0)}%`;
}

/** `3 tiles`, or `1 tile`. */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${withCommas(count)} ${count === 1 ? noun : plural}`;
}

/** `file:line`, or nothing where the location is unknown. */
export function formatLocation({ file, line }: SourceLocation): string {
  return file === "" ? "" : `${file}:${line}`;
}

/** The same, without the file's folders. */
export function formatShortLocation(location: SourceLocation): string {
  return formatLocation(location).replace(/^.*[\\/]/, "");
}

/** `IPU 2`, `IPUs 0 and 3`, or `IPUs 1, 4–7 and 9`, of rising numbers. */
export function listed(noun: string, numbers: readonly number[]): string {
  const parts: string[] = [];
  for (let first = 0, last = 0; first < numbers.length; first = ++last) {
    while (numbers[last + 1] === numbers[last] + 1) last++;
    if (last - first > 1) parts.push(`${numbers[first]}–${numbers[last]}`);
    else parts.push(...numbers.slice(first, last + 1).map(String));
  }
  const list = parts.length > 1 ? `${parts.slice(0, -1).join(", ")} and ${parts.at(-1)}` : parts[0];
  return `${noun}${numbers.length > 1 ? "s" : ""} ${list}`;
}
