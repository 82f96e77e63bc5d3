import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { counted } from "../../analysis/units.js";

export interface Column<T> {
  readonly heading: string;
  /** What the column sorts by. Numbers align on the right, and sort from the largest. */
  value(row: T): number | string;
  cell?(row: T): ComponentChildren;
}

interface Sorting {
  readonly column: number;
  readonly reversed: boolean;
}

interface Props<T> {
  readonly label: string;
  readonly columns: readonly Column<T>[];
  /** The rows to show, given the order that the reader asked for. */
  rows(compare: (a: T, b: T) => number): readonly T[];
  readonly sortBy: number;
  readonly pageRows: number;
  /** A row to highlight, which is shown however far down it is. */
  readonly chosen?: T;
}

const collator = new Intl.Collator("en", { numeric: true });

/** A table that sorts by any column, and shows a long list a page at a time. */
export function Table<T>({ label, columns, rows, sortBy, pageRows, chosen }: Props<T>): JSX.Element {
  const [sorting, setSorting] = useState<Sorting>({ column: sortBy, reversed: false });
  const [limit, setLimit] = useState(pageRows);
  const all = rows((first, second) => {
    const [a, b] = [first, second].map((row) => columns[sorting.column].value(row));
    const order = typeof a === "number" ? (b as number) - a : collator.compare(a, b as string);
    return sorting.reversed ? -order : order;
  });
  if (all.length === 0) return <p class="muted empty">Nothing to show.</p>;
  const shown = all.slice(0, Math.max(limit, chosen ? all.indexOf(chosen) + pageRows / 2 : 0));
  const numeric = columns.map((column) => typeof column.value(all[0]) === "number");
  const direction = numeric[sorting.column] === sorting.reversed ? "ascending" : "descending";
  return (
    <div class="scroller">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ heading }, column) => (
              <th
                key={heading}
                class={numeric[column] ? "number" : ""}
                aria-sort={column === sorting.column ? direction : undefined}
              >
                <button
                  type="button"
                  onClick={() =>
                    setSorting({ column, reversed: column === sorting.column && !sorting.reversed })
                  }
                >
                  {heading}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((row) => (
            <tr key={row} class={row === chosen ? "chosen" : ""}>
              {columns.map((column, i) => (
                <td key={column.heading} class={numeric[i] ? "number" : ""}>
                  {(column.cell ?? column.value)(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {all.length > shown.length && (
        <button type="button" class="more" onClick={() => setLimit(4 * shown.length)}>
          Show more ({counted(all.length - shown.length, "row")} left)
        </button>
      )}
    </div>
  );
}
