import type { Arch, FindingCode } from "@emu/poplar";

/** How a model is run, and where the results go. */
export interface RunOptions {
  outputs?: string;
  target: Arch;
  ipus: number;
  tiles?: number;
  threads?: number;
  check?: boolean;
  checkFloats?: boolean;
  tolerate?: FindingCode[];
  partials?: "half" | "float";
  fp16?: boolean;
  batchesPerStep?: number;
  anchor?: string[];
  /** A session's and an engine's options, by key. */
  option?: ReadonlyMap<string, unknown>;
  /** False after `--no-cache`. */
  cache?: boolean;
  compare?: boolean;
  tolerance?: number;
  profile?: string;
  report?: string;
  trace?: string;
  json?: boolean;
}
