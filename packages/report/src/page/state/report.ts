import type { Profile } from "@emu/poplar";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { runsOf } from "../analysis/execution.js";
import { analyseOperations, type Operation, type Operations } from "../analysis/operations.js";
import { analysePipeline, type Pipeline } from "../analysis/pipeline.js";
import { layOut, type Timeline } from "../analysis/timeline.js";
import { analyseTraining, type TrainingSummary } from "../analysis/training.js";

/** A profile, with what several views derive from it. */
export interface Report {
  readonly profile: Profile;
  readonly operations: Operations;
  readonly timeline: Timeline;
  readonly pipeline: Pipeline | undefined;
  readonly runs: number;
  readonly training: TrainingSummary | undefined;
}

/** What the views share: the report, and the tile and the operation that the reader has chosen. */
export interface Page extends Report {
  readonly tile: number;
  readonly operation: Operation | undefined;
  chooseTile(tile: number): void;
  /** Also goes to the table of operations. */
  chooseOperation(operation: Operation): void;
}

export function analyse(profile: Profile): Report {
  const timeline = layOut(profile);
  return {
    profile,
    operations: analyseOperations(profile),
    timeline,
    pipeline: analysePipeline(profile, timeline),
    runs: runsOf(profile),
    training: analyseTraining(profile),
  };
}

export const PageContext = createContext<Page | undefined>(undefined);

export function usePage(): Page {
  return useContext(PageContext) as Page;
}

export function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(high, value));
}
