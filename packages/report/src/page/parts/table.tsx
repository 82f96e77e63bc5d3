import type { ComponentChildren, JSX } from "preact";
import { counted } from "../../analysis/units.js";
import { useSetting } from "../state/report.js";
import { index, oneOf } from "../state/setting.js";

export interface Column<T> {
  readonly heading: string;
  /** What the column sorts by. Numbers align on the right, and sort from the largest unless `rises`. */
  value(row: T): number | string;
  readonly rises?: boolean;
  /** `leads` is true of the chosen row, or else of the first. */
  cell?(row: T, leads: boolean): ComponentChildren;
}

interface Props<T> {
  /** Names the table's settings in the address. */
  readonly id: string;
  readonly label: string;
  readonly columns: readonly (Column<T> | false)[];
  /** The rows to show, given the order that the reader asked for. */
  rows(compare: (a: T, b: T) => number): readonly T[];
  /** The heading of the column that sorts at first, from the largest. */
  readonly sortBy: string;
  readonly pageRows: number;
  /** A row to highlight, which is shown however far down it is. */
  readonly chosen?: T;
  /** Whether a panel follows, to which the Tab key should go straight from the rows. */
  readonly hasPanel?: boolean;
}

const collator = new Intl.Collator("en", { numeric: true });

/** A table that sorts by any column, and shows a long list a page at a time. */
export function Table<T>({ id, label, rows, sortBy, pageRows, chosen, ...props }: Props<T>): JSX.Element {
  const columns = props.columns.filter((column) => column !== false);
  // A heading stands for its rising order, and a heading after "-" for its falling order.
  const orders = columns.flatMap(({ heading }) => [heading, `-${heading}`]);
  const [order, setOrder] = useSetting(oneOf(`${id}.sort`, orders, `-${sortBy}`));
  const [limit, setLimit] = useSetting(index(`${id}.rows`, Infinity, pageRows));
  const [sorted, falls] = [columns[orders.indexOf(order) >> 1], order.startsWith("-")];
  const all = rows((first, second) => {
    const [a, b] = [sorted.value(first), sorted.value(second)];
    const rise = typeof a === "number" ? a - (b as number) : collator.compare(a, b as string);
    return falls ? -rise : rise;
  });
  if (all.length === 0) return <p class="muted empty">Nothing to show.</p>;
  const at = chosen ? all.indexOf(chosen) : -1;
  const shown = all.slice(0, Math.max(limit, pageRows, at + pageRows / 2));
  const isNumeric = (column: Column<T>): boolean => typeof column.value(all[0]) === "number";
  const classes = columns.map((column) => (isNumeric(column) ? "number" : ""));
  const sort = (column: Column<T>): void => {
    const willFall = column === sorted ? !falls : isNumeric(column) && !column.rises;
    setOrder(willFall ? `-${column.heading}` : column.heading);
  };
  return (
    <>
      <div class="scroller">
        <table aria-label={label}>
          <thead>
            <tr>
              {columns.map((column, i) => (
                <th
                  key={column.heading}
                  class={classes[i]}
                  aria-sort={column === sorted ? (falls ? "descending" : "ascending") : undefined}
                >
                  <button type="button" onClick={() => sort(column)}>
                    {column.heading}
                  </button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((row, place) => (
              <tr key={row} class={row === chosen ? "chosen" : ""}>
                {columns.map(({ heading, cell, value }, i) => (
                  <td key={heading} class={classes[i]}>
                    {cell ? cell(row, place === Math.max(0, at)) : value(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {all.length > shown.length && (
        <button
          type="button"
          class="more"
          tabIndex={props.hasPanel ? -1 : 0}
          onClick={() => setLimit(4 * shown.length)}
        >
          Show more ({counted(all.length - shown.length, "row")} left)
        </button>
      )}
    </>
  );
}
