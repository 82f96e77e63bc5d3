/** Sums up relative errors, and writes them in Markdown. */
import { largest } from "@emu/poplar/internal";

type Errors = readonly { readonly error: number }[];

/** The median of the errors' sizes. */
export function medianError(comparisons: Errors): number {
  const sizes = comparisons.map(({ error }) => Math.abs(error)).sort((a, b) => a - b);
  return (sizes[(sizes.length - 1) >> 1] + sizes[sizes.length >> 1]) / 2;
}

export function worstError(comparisons: Errors): number {
  return largest(comparisons.map(({ error }) => Math.abs(error)));
}

export const percent = (fraction: number): string => `${(100 * fraction).toFixed(1)}%`;
export const signedPercent = (fraction: number): string => `${fraction > 0 ? "+" : ""}${percent(fraction)}`;
export const line = (...cells: (string | number)[]): string => `| ${cells.join(" | ")} |`;
