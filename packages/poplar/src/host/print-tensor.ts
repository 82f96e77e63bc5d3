/** Lays a tensor out as Poplar's `PrintTensor` does. */
import { range, rowMajorStrides } from "../base/arithmetic.js";
import type { PrintTensorFmt } from "../program/print-format.js";
import { BOOL, type Type } from "../target/type.js";

const GAP = -1;

function formatFloats(values: readonly number[], { digits, floatFormat }: PrintTensorFmt): string[] {
  const magnitudes = values.map(Math.abs).filter((value) => value > 0 && value < Infinity);
  const largest = magnitudes.reduce((a, b) => Math.max(a, b), 0);
  const smallest = magnitudes.reduce((a, b) => Math.min(a, b), Infinity);
  const scientific =
    floatFormat === "Scientific" ||
    (floatFormat === "Auto" && (largest >= 1e8 || smallest < 1e-4 || largest / smallest > 1e3));
  const decimals = Math.max(0, digits - Math.max(1, Math.floor(Math.log10(largest)) + 1));
  return values.map((value) => {
    if (Number.isNaN(value)) return "nan";
    const sign = value < 0 || Object.is(value, -0) ? "-" : "";
    const magnitude = Math.abs(value);
    if (magnitude === Infinity) return `${sign}inf`;
    if (floatFormat === "None") return sign + Number(magnitude.toPrecision(digits));
    return (
      sign +
      (scientific
        ? magnitude.toExponential(digits - 1).replace(/e([+-])(\d)$/, "e$10$2")
        : magnitude.toFixed(decimals))
    );
  });
}

export function formatTensor(
  title: string,
  type: Type,
  shape: readonly number[],
  values: readonly (number | bigint)[],
  format: PrintTensorFmt,
): string {
  const { summariseThreshold, edgeItems, maxLineWidth, separator, openBracket, closeBracket } = format;
  const summarise = summariseThreshold > 0 && values.length > summariseThreshold;
  const shown = shape.map((size) =>
    summarise && size > 2 * edgeItems
      ? [...range(edgeItems), GAP, ...range(edgeItems).map((i) => size - edgeItems + i)]
      : range(size),
  );
  const strides = rowMajorStrides(shape);
  const indices = shown.reduce(
    (starts, entries, axis) =>
      starts.flatMap((start) => entries.filter((i) => i !== GAP).map((i) => start + i * strides[axis])),
    [0],
  );
  const picked = indices.map((index) => values[index]);
  const texts = type.isFloatingPoint()
    ? formatFloats(picked as number[], format)
    : picked.map((value) => String(type === BOOL ? value !== 0 : value));
  const width = texts.reduce((most, text) => Math.max(most, text.length), 0);
  const heading = title === "" ? "" : `${title}: `;

  let next = 0;
  const row = (entries: readonly number[], column: number, indent: number): string => {
    let text = "";
    let used = column + openBracket.length;
    for (const [i, entry] of entries.entries()) {
      const item = entry === GAP ? "..." : texts[next++].padStart(width);
      const wraps =
        i > 0 &&
        maxLineWidth > 0 &&
        used + separator.length + item.length + closeBracket.length > maxLineWidth;
      const lead = i === 0 ? "" : wraps ? `${separator.trimEnd()}\n${" ".repeat(indent + 1)}` : separator;
      used = (wraps ? indent + 1 : used + lead.length) + item.length;
      text += lead + item;
    }
    return openBracket + text + closeBracket;
  };
  const nest = (axis: number): string => {
    if (axis === shape.length - 1) return row(shown[axis], axis === 0 ? heading.length : axis, axis);
    const lines = shown[axis].map((entry) => " ".repeat(axis + 1) + (entry === GAP ? "..." : nest(axis + 1)));
    return lines.length === 0
      ? openBracket + closeBracket
      : `${openBracket}\n${lines.join(`${separator.trimEnd()}\n`)}\n${" ".repeat(axis)}${closeBracket}`;
  };
  return heading + (shape.length === 0 ? texts[0] : nest(0));
}
