/** What the Trace has in sight and has chosen, and the ways to change that. */
import { useMemo } from "preact/hooks";
import type { Span } from "../../../analysis/lane.js";
import type { Operation } from "../../../analysis/operations.js";
import { type Choice, choiceAt, mainStep, neighbour } from "../../../analysis/steps.js";
import { type Band, groupSpans } from "../../../analysis/timeline.js";
import type { Point } from "../../parts/plot.js";
import { go, update } from "../../state/address.js";
import { inOperations, traceChanges } from "../../state/places.js";
import { clamp, usePage, useSetting } from "../../state/report.js";
import { set } from "../../state/setting.js";
import { LEAST_CYCLES } from "../../state/settings.js";
import type { Viewport } from "./drawing.js";

const KEY_PAN = 0.2;

/** Scales a span about the fraction `at` of it, then moves it by `shift` of its length. */
export interface Movement {
  readonly factor?: number;
  readonly at?: number;
  readonly shift?: number;
}

export interface Navigation {
  readonly view: Viewport;
  readonly choice: Choice;
  /** Undefined if the chosen lane takes no part in the chosen step. */
  readonly selected: Span | undefined;
  /** The chosen lane's outermost operations. */
  readonly bands: readonly Band<Operation>[];
  move(time: Movement, tiles?: Movement): void;
  /** Also zooms to `span`, if that is given. */
  choose(choice: Choice, span?: Span): void;
  chooseBand(band: Band<Operation> | undefined): void;
  cycleAt(point: Point): number;
  /** By `KeyboardEvent.key`: those of every plot, and those that the lanes and the tiles add. */
  readonly keys: Record<"common" | "lanes" | "tiles", Readonly<Record<string, () => void>>>;
}

export function within({ start, end }: Span, fraction: number): number {
  return start + fraction * (end - start);
}

function moved(
  span: Span,
  whole: number,
  least: number,
  { factor = 1, at = 0.5, shift = 0 }: Movement,
): Span {
  const length = Math.min(whole, Math.max(least, (span.end - span.start) * factor));
  const start = clamp(within(span, at) + (shift - at) * length, 0, whole - length);
  return { start, end: start + length };
}

/** For a timeline that has steps. */
export function useNavigation(): Navigation {
  const page = usePage();
  const { operations, timeline, settings } = page;
  const { steps, lanes, cycles } = timeline;
  const [[time], [tiles]] = [useSetting(settings.cycles), useSetting(settings.tiles)];
  const [[ipu], [entry]] = [useSetting(settings.ipu), useSetting(settings.step)];
  const lane =
    ipu === undefined ? mainStep(timeline, lanes, { start: entry, end: entry + 1 }).lane : lanes[ipu];
  const bands = useMemo(
    () => groupSpans(steps, lane, (step) => operations.rootOf(step.debugId)),
    [steps, lane, operations],
  );
  const choice = { lane, entry };
  const selected = lane.spanOf(steps[entry].phases);

  const move: Navigation["move"] = (inTime, inTiles = {}) =>
    update(
      set(settings.cycles, moved(time, cycles, LEAST_CYCLES, inTime)),
      set(settings.tiles, moved(tiles, lanes[0].tiles.end, 1, inTiles)),
    );
  const choose: Navigation["choose"] = (next, span) => update(...traceChanges(page, next, span));
  const chooseBand: Navigation["chooseBand"] = (band) =>
    band && choose(mainStep(timeline, [lane], band.entries), band);
  const advance = (by: 1 | -1): void => {
    const next = neighbour(timeline, choice, by) ?? entry;
    const span = lane.spanOf(steps[next].phases);
    const isHidden = span && (span.end <= time.start || span.start >= time.end);
    choose({ lane, entry: next }, isHidden ? span : undefined);
  };
  const changeLane = (by: number): void => {
    const next = lanes[clamp(lane.index + by, 0, lanes.length - 1)];
    choose(choiceAt(timeline, next, selected ? within(selected, 0.5) : time.start));
  };
  const keys = {
    common: {
      "+": () => move({ factor: 0.5 }),
      "=": () => move({ factor: 0.5 }),
      "-": () => move({ factor: 2 }),
      0: () => update(...[settings.cycles, settings.tiles].map((setting) => set(setting, setting.fallback))),
      ArrowLeft: () => move({ shift: -KEY_PAN }),
      ArrowRight: () => move({ shift: KEY_PAN }),
      n: () => advance(1),
      p: () => advance(-1),
      N: () => chooseBand(bands.find(({ entries }) => entries.start > entry)),
      P: () => chooseBand(bands.findLast(({ entries }) => entries.end <= entry)),
      Enter: () => go(inOperations(page, operations.of(steps[entry].step.debugId))),
    },
    lanes: { ArrowUp: () => changeLane(-1), ArrowDown: () => changeLane(1) },
    tiles: {
      "]": () => move({}, { factor: 0.5, at: 0 }),
      "[": () => move({}, { factor: 2, at: 0 }),
      ArrowUp: () => move({}, { shift: -KEY_PAN }),
      ArrowDown: () => move({}, { shift: KEY_PAN }),
    },
  };
  const cycleAt = ({ x }: Point): number => within(time, x);
  return { view: { time, tiles }, choice, selected, bands, move, choose, chooseBand, cycleAt, keys };
}
