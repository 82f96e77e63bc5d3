/** A table whose first row is its heading, padded so that it also reads in a terminal. Figures align to the right. */
export function markdownTable(
  rows: readonly (readonly string[])[],
  align: "left" | "right" = "left",
): string {
  const widths = rows[0].map((_, column) => Math.max(3, ...rows.map((row) => (row[column] ?? "").length)));
  const isRight = (column: number): boolean => align === "right" && column > 0;
  const line = (row: readonly string[]): string =>
    `| ${widths.map((width, i) => (row[i] ?? "")[isRight(i) ? "padStart" : "padEnd"](width)).join(" | ")} |`;
  const rule = widths.map((width, i) => "-".repeat(width - 1) + (isRight(i) ? ":" : "-"));
  return [rows[0], rule, ...rows.slice(1)].map(line).join("\n");
}
