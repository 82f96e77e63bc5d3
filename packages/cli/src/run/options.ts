import type { Arch, FindingCode } from "@emu/poplar";

/** How a model is run, and where the results go. */
export interface RunOptions {
  outputs?: string;
  target: Arch;
  ipus: number;
  tiles?: number;
  threads?: number;
  check?: boolean;
  tolerate?: FindingCode[];
  profile?: string;
  report?: string;
  json?: boolean;
}
