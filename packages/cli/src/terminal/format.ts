/** `1472` as "1,472". Unlike `toLocaleString`, it does not spend 20 ms loading locale data. */
export function grouped(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** A number to `digits` significant digits, with no trailing zeros. */
export function rounded(value: number, digits = 5): string {
  return String(Number(value.toPrecision(digits)));
}

export function percent(part: number, whole: number): string {
  return `${rounded(whole === 0 ? 0 : (100 * part) / whole, 2)}%`;
}

/** `3 steps`, or `1 step`. */
export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Seconds, in the unit that suits them. */
export function duration(seconds: number): string {
  const [scale, unit] = seconds >= 1 ? [1, "s"] : seconds >= 1e-3 ? [1e3, "ms"] : [1e6, "µs"];
  return `${rounded(seconds * scale, 3)} ${unit}`;
}

/** Rows as lines whose columns align. A very long cell does not widen its column. */
export function columns(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const row of rows)
    for (const [i, cell] of row.slice(0, -1).entries())
      widths[i] = Math.max(widths[i] ?? 0, Math.min(cell.length, 40));
  return rows.map((row) =>
    row
      .map((cell, i) => cell.padEnd(widths[i] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}
