import type { Profile } from "@emu/poplar";
import { analyseTraining, type TrainingSummary } from "./analysis/training.js";
import { checkProfile } from "./read/check.js";

/** Each pass's and each layer's cycles, and what is kept for the backward pass. Undefined unless the profile is a `TrainingSession`'s. */
export function summariseTraining(profile: Profile): TrainingSummary | undefined {
  return analyseTraining(checkProfile(profile, "summariseTraining's argument"));
}
