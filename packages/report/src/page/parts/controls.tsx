import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Change, update } from "../state/address.js";
import { usePage, useSetting } from "../state/report.js";
import { type Setting, set } from "../state/setting.js";

/** A narrow screen shows `short` in place of `text`. */
export function Button({
  text,
  short,
  action,
}: {
  text: string;
  short?: string;
  action(): void;
}): JSX.Element {
  return (
    <button type="button" aria-label={short && text} data-short={short} onClick={action}>
      <span class={short && "wide-only"}>{text}</span>
    </button>
  );
}

export function Checkbox({ label, setting }: { label: string; setting: Setting<boolean> }): JSX.Element {
  const [checked, check] = useSetting(setting);
  return (
    <label>
      <input type="checkbox" checked={checked} onChange={() => check(!checked)} /> {label}
    </label>
  );
}

interface SearchProps {
  readonly label: string;
  readonly setting: Setting<string>;
  /** Shown beside a query, such as how many things match. */
  readonly status: string;
  /** What else a new search changes. */
  readonly resets?: readonly Change[];
  onEnter(): void;
}

export function SearchBox({ label, setting, status, resets = [], onEnter }: SearchProps): JSX.Element {
  const [query] = useSetting(setting);
  return (
    <span class="search">
      <span role="status" class="muted">
        {query.trim() !== "" && status}
      </span>
      <input
        type="search"
        aria-label={label}
        aria-keyshortcuts="/"
        placeholder={innerWidth < 700 ? "Search" : `${label} ( / )`}
        value={query}
        onInput={({ currentTarget }) => update(set(setting, currentTarget.value), ...resets)}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || query.trim() === "") return;
          // The focus may move to a button, which the same key press would then press.
          event.preventDefault();
          onEnter();
        }}
      />
    </span>
  );
}

/** Follows the typing. A number that is no tile undoes the typing, since its first digits may have been one. */
export function TilePicker(): JSX.Element {
  const { profile, settings } = usePage();
  const [tile, chooseTile] = useSetting(settings.tile);
  const [draft, setDraft] = useState<{ text: string; before: number; shown: number }>();
  const last = profile.memory.byTile.length - 1;
  const typing = draft?.shown === tile ? draft : undefined;
  const isWrong =
    typing !== undefined && typing.text !== "" && settings.tile.parse(typing.text) === undefined;
  const onInput = (text: string): void => {
    const before = typing?.before ?? tile;
    const shown = settings.tile.parse(text) ?? before;
    setDraft({ text, before, shown });
    chooseTile(shown);
  };
  return (
    <span class="tile-picker">
      <label>
        Tile{" "}
        <input
          type="number"
          min={0}
          max={last}
          value={typing?.text ?? tile}
          aria-invalid={isWrong}
          onInput={({ currentTarget }) => onInput(currentTarget.value)}
          onChange={() => isWrong || setDraft(undefined)}
          onBlur={() => setDraft(undefined)}
        />
      </label>
      {isWrong && (
        <span role="alert" class="tip">
          The tiles are 0 to {last}.
        </span>
      )}
    </span>
  );
}
