import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { CYCLES, labelOf } from "../../../analysis/operation-text.js";
import { ancestorsOf, type Operation } from "../../../analysis/operations.js";
import { counted } from "../../../analysis/units.js";
import { SearchBox } from "../../parts/controls.js";
import { Name } from "../../parts/name.js";
import { Table } from "../../parts/table.js";
import { Card, NotRunNote, OverlapNote } from "../../parts/widgets.js";
import { update } from "../../state/address.js";
import { usePage, useSetting } from "../../state/report.js";
import { set } from "../../state/setting.js";
import { columnsOf } from "./columns.js";
import { Details } from "./details.js";
import { Panel } from "./panel.js";

const MAX_INDENT = 12;

interface TwigProps {
  readonly row: Operation;
  readonly isOpen: boolean;
  /** Only one row is a stop for the Tab key, so that the panel is one press away. */
  readonly isTabStop: boolean;
  press(): void;
}

function Twig({ row, isOpen, isTabStop, press }: TwigProps): JSX.Element {
  const label = labelOf(row);
  const onKeyDown = (event: KeyboardEvent): void => {
    const own = (event.target as Element).closest("tr");
    const focus = (other?: Element | null): void => other?.querySelector("button")?.focus();
    const actions: Record<string, () => unknown> = {
      ArrowUp: () => focus(own?.previousElementSibling),
      ArrowDown: () => focus(own?.nextElementSibling),
      ArrowLeft: () => isOpen && press(),
      ArrowRight: () => isOpen || press(),
    };
    if (event.altKey || event.metaKey || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key]();
  };
  return (
    <button
      type="button"
      class="name twig"
      style={{ "--depth": Math.min(MAX_INDENT, ancestorsOf(row).length) }}
      tabIndex={isTabStop ? 0 : -1}
      aria-expanded={row.children.length > 0 ? isOpen : undefined}
      onClick={press}
      onKeyDown={onKeyDown}
    >
      {label !== "" && <Name text={label} />}
      <span class="kind">{row.kind}</span>
    </button>
  );
}

export function OperationsView(): JSX.Element {
  const page = usePage();
  const { operations, settings, search } = page;
  const [query] = useSetting(settings.search);
  const [chosen] = useSetting(settings.operation);
  const [opened] = useSetting(settings.open);
  const [closed] = useSetting(settings.closed);
  const found = useMemo(() => {
    if (query.trim() === "") return undefined;
    const matches = new Set(search(query));
    return { matches, ways: new Set([...matches].flatMap(ancestorsOf)) };
  }, [search, query]);

  const open = new Set([...opened, ...(chosen ? ancestorsOf(chosen) : [])]);
  const isOnWay = (row: Operation): boolean => found?.ways.has(row) ?? false;
  const isOpen = (row: Operation): boolean => open.has(row) || (isOnWay(row) && !closed.includes(row));
  const deselect = (): void => update(set(settings.operation, undefined), set(settings.open, [...open]));
  const press = (row: Operation): void => {
    const listing = (rows: Iterable<Operation>, isListed: boolean): Operation[] =>
      [...rows].filter((other) => other !== row).concat(isListed ? [row] : []);
    update(
      set(settings.operation, row),
      set(settings.open, listing(open, !isOpen(row) && row.children.length > 0)),
      set(settings.closed, listing(closed, isOpen(row) && isOnWay(row))),
    );
  };
  const chooseBestMatch = (): void => {
    const [best] = found?.matches ?? [];
    if (best) update(set(settings.operation, best));
    // Preact has queued its render by now, so this comes after.
    if (best) queueMicrotask(() => document.querySelector<HTMLElement>("tr.chosen button")?.focus());
  };
  const rows = (compare: (a: Operation, b: Operation) => number): Operation[] => {
    const listed = (siblings: readonly Operation[], filtered: boolean): Operation[] =>
      siblings
        .filter((row) => !filtered || found?.matches.has(row) || isOnWay(row))
        .sort(compare)
        .reverse();
    const visible: Operation[] = [];
    const stack = listed(operations.roots, found !== undefined);
    for (let row = stack.pop(); row; row = stack.pop()) {
      visible.push(row);
      if (isOpen(row)) for (const child of listed(row.children, isOnWay(row))) stack.push(child);
    }
    return visible;
  };
  const columns = columnsOf(page, (row, leads) => (
    <Twig row={row} isOpen={isOpen(row)} isTabStop={leads} press={() => press(row)} />
  ));
  const tools = (
    <>
      <span class="hint muted">↑ ↓ for a row · Enter to choose · Tab for its details</span>
      <SearchBox
        label="Search operations"
        setting={settings.search}
        status={counted(found?.matches.size ?? 0, "match", "matches")}
        resets={[set(settings.closed, [])]}
        onEnter={chooseBestMatch}
      />
    </>
  );
  return (
    <>
      <NotRunNote />
      <OverlapNote />
      <Card title="Operations" tools={tools}>
        <Table
          id="operations"
          label="Operations"
          columns={columns}
          rows={rows}
          sortBy={CYCLES.heading}
          pageRows={200}
          chosen={chosen}
          hasPanel={chosen !== undefined}
        />
      </Card>
      {chosen && (
        <Panel subject={chosen} onClose={deselect}>
          {(close) => <Details operation={chosen} onClose={close} />}
        </Panel>
      )}
    </>
  );
}
