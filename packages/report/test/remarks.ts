import { observe } from "../src/analysis/observations.js";
import { analyseOperations } from "../src/analysis/operations.js";
import { analysePipeline } from "../src/analysis/pipeline.js";
import { layOut } from "../src/analysis/timeline.js";

/** The Summary's observations, as text. */
export function remarksOn(profile) {
  const timeline = layOut(profile);
  const [operations, pipeline] = [analyseOperations(profile), analysePipeline(profile, timeline)];
  return observe({ profile, operations, timeline, pipeline }).map((parts) =>
    parts.map((part) => part.name ?? part).join(""),
  );
}
