import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { withDescendants } from "../../../analysis/operations.js";
import { counted } from "../../../analysis/units.js";
import { Button, SearchBox } from "../../parts/controls.js";
import { update } from "../../state/address.js";
import { operationInTrace } from "../../state/places.js";
import { usePage, useSetting } from "../../state/report.js";
import type { Navigation } from "./navigation.js";

/** Each press of Enter goes to the next operation that matches. */
function Finder({ entry }: { entry: number }): JSX.Element {
  const page = usePage();
  const { operations, timeline, settings, search } = page;
  const [query] = useSetting(settings.find);
  const matches = useMemo(() => {
    if (query.trim() === "") return [];
    const traced = new Set(timeline.steps.map(({ step }) => operations.of(step.debugId)));
    return search(query).filter((match) => withDescendants([match]).some((row) => traced.has(row)));
  }, [operations, timeline, search, query]);
  const next = (): void => {
    const row = operations.of(timeline.steps[entry].step.debugId);
    const at = matches.findIndex((match) => withDescendants([match]).includes(row));
    const match = matches[(at + 1) % matches.length];
    update(...((match && operationInTrace(page, match)?.changes) ?? []));
  };
  const status = counted(matches.length, "match", "matches");
  return <SearchBox label="Find an operation" setting={settings.find} status={status} onEnter={next} />;
}

export function Tools({ navigation: { choice, keys } }: { navigation: Navigation }): JSX.Element {
  return (
    <>
      <Finder entry={choice.entry} />
      <Button text="Zoom in" short="+" action={keys.common["+"]} />
      <Button text="Zoom out" short="−" action={keys.common["-"]} />
      <Button text="Reset" action={keys.common[0]} />
    </>
  );
}
