import type { Tensors, Tolerance } from "@emu/conformance";
import type { Profile } from "@emu/poplar";

/** One way of doing a benchmark's work, ready to do it again and again. */
export interface Runner {
  /** The part that is timed. */
  run(): unknown;
  /** Whether it is an engine that compiles its hot kernels while it runs, and so must settle before it is timed. */
  isTiered?: boolean;
  /** Whether it is compiling kernels, where the engine is in another process. */
  isCompiling?(): boolean;
  /** The outputs, where `run` does not return them. */
  outputs?(): Tensors;
  profile?(): Profile;
  /** The estimated cycles of the last run. */
  cycles?(): number;
  /** Where the work is done by another process, that one's peak memory in the last run. */
  peakBytes?(): number;
  dispose?(): unknown;
}

/** A contender. It imports what it needs in `open`, so that the time to a first result includes that. */
export interface Side<Data> {
  label: string;
  open(data: Data, threads: number): Promise<Runner>;
}

/** What the command line says about the benchmarks' data. */
export interface Sources {
  /** A built checkout of the released commit. */
  released?: string;
}

/** Work that several sides do. The first side's times are divided by each other's. */
export interface Benchmark<Data = unknown> {
  name: string;
  /** Makes the model or the inputs. They reach the measuring process through a file, by `v8.serialize`. */
  prepare(sources: Sources): Promise<Data>;
  sides: Side<Data>[];
  /** How far the first side's outputs may be from the others'. */
  tolerance: Tolerance;
}

/** Benchmarks that share a table. */
export interface Group {
  name: string;
  title: string;
  /** None where the sides are whole programs, which choose for themselves. */
  threads?: number[];
  /** Whether to measure the time to a first result and the peak memory, in a new process for each side. */
  cold: boolean;
  benchmarks: Benchmark[];
}
