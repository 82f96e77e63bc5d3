import type { Profile, VariableRecord } from "@emu/poplar";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { runsOf } from "../../analysis/execution.js";
import { analyseOperations, type Operations } from "../../analysis/operations.js";
import { analysePipeline, type Pipeline } from "../../analysis/pipeline.js";
import { createSearch, type Search } from "../../analysis/search.js";
import { describeShapes } from "../../analysis/shapes.js";
import { layOut, type Timeline } from "../../analysis/timeline.js";
import { analyseTraining, type TrainingSummary } from "../../analysis/training.js";
import { type Address, update } from "./address.js";
import { type Setting, set, valueIn } from "./setting.js";
import { type Settings, settingsOf } from "./settings.js";

/** A profile, with what several views derive from it. */
export interface Report {
  readonly profile: Profile;
  readonly operations: Operations;
  readonly timeline: Timeline;
  readonly pipeline: Pipeline | undefined;
  readonly runs: number;
  readonly training: TrainingSummary | undefined;
  readonly search: Search;
  readonly settings: Settings;
  /** Whether any call has a source line. None has, in a model that was read from a file. */
  readonly hasSources: boolean;
  typeAndShapeOf(variable: VariableRecord): string;
}

export interface Page extends Report {
  readonly address: Address;
}

export function analyse(profile: Profile): Report {
  const timeline = layOut(profile);
  const operations = analyseOperations(profile);
  const typeAndShapeOf = describeShapes(profile);
  return {
    profile,
    operations,
    timeline,
    pipeline: analysePipeline(profile, timeline),
    runs: runsOf(profile),
    training: analyseTraining(profile),
    search: createSearch(operations, { profile, typeAndShapeOf }),
    settings: settingsOf(profile, operations, timeline),
    hasSources: profile.debug.some(({ location }) => location.file !== ""),
    typeAndShapeOf,
  };
}

export const PageContext = createContext<Page | undefined>(undefined);

export function usePage(): Page {
  return useContext(PageContext) as Page;
}

/** As `useState`, for a value that lives in the address. */
export function useSetting<T>(setting: Setting<T>): [T, (value: T) => void] {
  return [valueIn(usePage().address.settings, setting), (value) => update(set(setting, value))];
}

export function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(high, value));
}
