import { largest, withCommas } from "@emu/poplar/internal";
import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { describeOperation, listSources, type Measures, type Operation } from "../../analysis/operations.js";
import { counted, formatBytes, formatLarge, formatLocation, formatShare } from "../../analysis/units.js";
import { StepDetails } from "../parts/step-details.js";
import { type Column, Table } from "../parts/table.js";
import { Card, CyclesBar, NotRunNote, OverlapNote, Source } from "../parts/widgets.js";
import { usePage } from "../report.js";

const STEPS_SHOWN = 4;

function ancestorsOf({ parent }: Operation): Operation[] {
  const ancestors: Operation[] = [];
  for (let row = parent; row; row = row.parent) ancestors.push(row);
  return ancestors;
}

/** The rows that match, and those on the way down to the outermost of them. */
function search(
  roots: readonly Operation[],
  query: string,
): { matches: Set<Operation>; ways: Set<Operation> } {
  const words = query.toLowerCase().split(/\s+/);
  const matches = new Set<Operation>();
  const queue = roots.map((row) => ({ row, path: "" }));
  for (const { row, path: above } of queue) {
    const path = row.name === "" ? above : `${above}/${row.name}`;
    const text = `${path} ${row.kind} ${formatLocation(row.location)}`.toLowerCase();
    if (words.every((word) => text.includes(word))) matches.add(row);
    else for (const child of row.children) queue.push({ row: child, path });
  }
  return { matches, ways: new Set([...matches].flatMap(ancestorsOf)) };
}

function Details({ operation, onClose }: { operation: Operation; onClose(): void }): JSX.Element {
  const values = operation.contexts.flatMap(({ layer, values }) =>
    Object.entries(values).map(([key, value]) => ({ key: `${layer} ${key}`, value })),
  );
  return (
    <aside>
      <Card
        title={describeOperation(operation)}
        tools={
          <button type="button" onClick={onClose}>
            Close
          </button>
        }
      >
        {operation.steps.slice(0, STEPS_SHOWN).map((step) => (
          <div key={step}>
            <h3>
              {step.label}, {counted(step.runs, "run")}
            </h3>
            <StepDetails step={step} />
          </div>
        ))}
        <dl>
          {[{ key: "source", value: formatLocation(operation.location) || "unknown" }, ...values].map(
            ({ key, value }) => (
              <div key={key}>
                <dt>{key}</dt>
                <dd>
                  <code>{typeof value === "string" ? value : JSON.stringify(value)}</code>
                </dd>
              </div>
            ),
          )}
        </dl>
      </Card>
    </aside>
  );
}

export function OperationsView(): JSX.Element {
  const { operations, operation: linked } = usePage();
  const { roots, total } = operations;
  const [query, setQuery] = useState("");
  const [chosen, choose] = useState(linked);
  const [open, setOpen] = useState(new Set(linked ? [linked, ...ancestorsOf(linked)] : []));
  const found = useMemo(() => (query.trim() === "" ? undefined : search(roots, query)), [roots, query]);
  useEffect(() => document.querySelector("tr.chosen")?.scrollIntoView({ block: "nearest" }), []);

  const isOpen = (row: Operation): boolean => open.has(row) || (found?.ways.has(row) ?? false);
  const press = (row: Operation): void => {
    const next = new Set(open);
    if (!next.delete(row)) next.add(row);
    setOpen(next);
    choose(row);
  };
  const rows = (compare: (a: Operation, b: Operation) => number): Operation[] => {
    const listed = (siblings: readonly Operation[], filtered: boolean): Operation[] =>
      siblings
        .filter((row) => !filtered || found?.matches.has(row) || found?.ways.has(row))
        .sort(compare)
        .reverse();
    const visible: Operation[] = [];
    const stack = listed(roots, found !== undefined);
    for (let row = stack.pop(); row; row = stack.pop()) {
      visible.push(row);
      if (isOpen(row))
        for (const child of listed(row.children, found?.ways.has(row) ?? false)) stack.push(child);
    }
    return visible;
  };
  const most = largest(roots.map(({ measures }) => measures.total));
  const measure = (
    heading: string,
    of: keyof Measures | ((measures: Measures) => number),
    format: (value: number) => string,
  ): Column<Operation> => {
    const value = ({ measures }: Operation): number => (typeof of === "string" ? measures[of] : of(measures));
    return { heading, value, cell: (row) => (value(row) > 0 ? format(value(row)) : "") };
  };
  const columns: Column<Operation>[] = [
    {
      heading: "Operation",
      value: ({ name, kind }) => name || kind,
      cell: (row) => (
        <button
          type="button"
          class="name twig"
          title={describeOperation(row)}
          style={{ marginLeft: `${16 * Math.min(12, ancestorsOf(row).length)}px` }}
          aria-expanded={row.children.length > 0 ? isOpen(row) : undefined}
          onClick={() => press(row)}
        >
          {row.name !== "" && <span class="text">{row.name}</span>}
          <span class="kind">{row.kind}</span>
        </button>
      ),
    },
    measure("Estimated cycles", "total", withCommas),
    {
      heading: "Share",
      value: ({ measures }) => measures.total,
      cell: ({ measures }) =>
        measures.total > 0 && (
          <span class="meter">
            <CyclesBar measures={measures} whole={most} />
            <span class="share">{formatShare(measures.total, total.total)}</span>
          </span>
        ),
    },
    measure("Compute", "compute", withCommas),
    { heading: "Basis", value: ({ sources }) => listSources(sources) },
    measure("Exchange", ({ exchange, host }) => exchange - host, withCommas),
    measure("Host", "host", withCommas),
    measure("Received", "exchangeBytes", formatBytes),
    measure("FLOPs", "flops", formatLarge),
    measure("Variables", "variableBytes", formatBytes),
    {
      heading: "Source",
      value: ({ location }) => formatLocation(location),
      cell: ({ location }) => <Source location={location} />,
    },
  ];
  const box = (
    <input
      type="search"
      aria-label="Search operations"
      placeholder="Search names, kinds and files"
      value={query}
      onInput={({ currentTarget }) => setQuery(currentTarget.value)}
    />
  );
  return (
    <>
      <NotRunNote />
      <OverlapNote />
      <Card title="Operations" tools={box}>
        <Table label="Operations" columns={columns} rows={rows} sortBy={1} pageRows={200} chosen={chosen} />
      </Card>
      {chosen && <Details operation={chosen} onClose={() => choose(undefined)} />}
    </>
  );
}
