import type { Group } from "../benchmark.js";
import { batch } from "./batch.js";
import { builder } from "./builder.js";
import { codelets } from "./codelets.js";
import { firstRun, secondRun, startUp } from "./emu-run.js";
import { bert, half } from "./half.js";
import { instances } from "./instances.js";
import { networks, wasm } from "./networks.js";
import { operators } from "./operators.js";
import { outlining } from "./outlining.js";
import { cppCalls, cppHost, fullTiles, scale } from "./programs.js";
import { python } from "./python.js";
import { sanitizer } from "./sanitizer.js";
import { slicing } from "./sequence-slice.js";
import { longTraining, training } from "./training.js";

/** Every group, in the order of the report. */
export const GROUPS: Group[] = [
  networks,
  wasm,
  bert,
  firstRun,
  secondRun,
  training,
  longTraining,
  instances,
  batch,
  outlining,
  operators,
  slicing,
  half,
  sanitizer,
  codelets,
  builder,
  scale,
  fullTiles,
  cppHost,
  cppCalls,
  python,
  startUp,
];
