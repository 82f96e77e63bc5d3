import type { SourceLocation } from "@emu/poplar";
import { type CyclesByKind, NEEDS_RUN, sum, withCommas } from "@emu/poplar/internal";
import type { ComponentChildren, JSX } from "preact";
import { needsRun, PHASE_NAMES, type PhaseKind } from "../../analysis/execution.js";
import { cyclesByKindOf, type Measures } from "../../analysis/operations.js";
import type { Stage } from "../../analysis/pipeline.js";
import { stepsOverlap } from "../../analysis/timeline.js";
import { formatLocation, formatShare, formatShortLocation } from "../../analysis/units.js";
import { usePage } from "../state/report.js";

/** A part of a whole. `colour` names one of the theme's. */
export interface Share {
  readonly name: string;
  readonly colour: string;
  readonly value: number;
}

export function Card({
  title,
  tools,
  look = "",
  children,
}: {
  title: ComponentChildren;
  tools?: ComponentChildren;
  /** A further class. */
  look?: string;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <section class={`card ${look}`}>
      <div class="card-head">
        <h2>{title}</h2>
        {tools && <div class="tools">{tools}</div>}
      </div>
      {children}
    </section>
  );
}

export function Figure({
  label,
  value,
  detail,
  tone = "",
}: Record<"label" | "value", string> & { detail: ComponentChildren; tone?: string }): JSX.Element {
  return (
    <section class={`card figure ${tone}`}>
      <h2>{label}</h2>
      <strong>{value}</strong>
      <span class="muted">{detail}</span>
    </section>
  );
}

export function Swatch({ colour }: { colour: string }): JSX.Element {
  return <span class="swatch" style={{ background: `var(--${colour})` }} />;
}

export function PhaseLegend({ hint }: { hint?: string }): JSX.Element {
  return (
    <p class="legend">
      {Object.entries({ ...PHASE_NAMES, idle: "Waiting" }).map(([kind, name]) => (
        <span key={kind}>
          <Swatch colour={kind} /> {name}
        </span>
      ))}
      {hint && <span class="hint">{hint}</span>}
    </p>
  );
}

export const STAGE_COLOURS = 8;

export function stageColour({ index }: Stage): string {
  return `stage-${index % STAGE_COLOURS}`;
}

/** Parts side by side, in a bar whose full width stands for `whole`. */
export function Bar({ shares, whole }: { shares: readonly Share[]; whole: number }): JSX.Element {
  return (
    <span class="bar">
      {shares.map(({ name, colour, value }) => (
        <span
          key={name}
          title={name}
          style={{ width: `${(100 * value) / (whole || 1)}%`, background: `var(--${colour})` }}
        />
      ))}
    </span>
  );
}

/** Each kind of phase has one name and one colour, in every view. */
export function phaseShares(cycles: CyclesByKind): Share[] {
  return Object.entries(PHASE_NAMES).map(([kind, name]) => ({
    name,
    colour: kind,
    value: cycles[kind as PhaseKind],
  }));
}

export function CyclesBar({ measures, whole }: { measures: Measures; whole: number }): JSX.Element {
  return <Bar shares={phaseShares(cyclesByKindOf(measures))} whole={whole} />;
}

/** A bar, with each part's size and share below it. */
export function Breakdown({
  shares,
  format,
}: {
  shares: readonly Share[];
  format(value: number): string;
}): JSX.Element {
  const whole = sum(shares.map(({ value }) => value));
  const present = shares.filter(({ value }) => value > 0);
  return (
    <div class="breakdown">
      <Bar shares={present} whole={whole} />
      <ul>
        {present.map(({ name, colour, value }) => (
          <li key={name}>
            <Swatch colour={colour} />
            <span class="grow">{name}</span>
            <span>{format(value)}</span>
            <span class="muted share">{formatShare(value, whole)}</span>
          </li>
        ))}
      </ul>
    </div>
  );
}

/** The file's own name and the line; the whole path shows on hover. */
export function Source({ location }: { location: SourceLocation }): JSX.Element {
  return <code title={formatLocation(location)}>{formatShortLocation(location)}</code>;
}

/** Says what the shares of operations are of, where that is not the time. */
export function OverlapNote(): JSX.Element | null {
  const { timeline, operations } = usePage();
  const { total } = operations.total;
  if (!stepsOverlap(timeline, total)) return null;
  return (
    <p class="note">
      IPUs work side by side, so all the steps add up to {withCommas(total / timeline.cycles, 2)} times the
      time that passed. The shares here are of that sum.
    </p>
  );
}

/** Says what the cycles stand for, where that is not the runs so far. */
export function NotRunNote(): JSX.Element | null {
  const { profile, runs } = usePage();
  const notes = [
    runs === 0 &&
      "The profile holds no run, so the estimates are for one pass over every step, with no loop repeated.",
    needsRun(profile) && NEEDS_RUN,
  ].filter(Boolean);
  return notes.length > 0 ? <p class="note">{notes.join(" ")}</p> : null;
}
