import type { DataType, HostTensor, Literal } from "@emu/popart";
import { isFloat } from "@emu/popart/internal";
import type { Profile } from "@emu/poplar";
import { type CycleSource, peakOf, range, sourcesOf, vertexTotals } from "@emu/poplar/internal";
import type { RunOptions } from "./options.js";
import { engineSettingsOf } from "./session-options.js";

/** A value as JSON can hold it. NaN, the infinities and integers beyond 2^53 are strings. */
export type JsonValue = number | string;

/** An input's values, and where they came from. */
export interface Feed {
  name: string;
  tensor: HostTensor;
  source: string;
  /** The file, if there is one. */
  path?: string;
}

export interface TensorSummary {
  name: string;
  type: DataType;
  dims: readonly number[];
}

/** How an output stands to the file that it is held to. */
export interface Comparison {
  file: string;
  passed: boolean;
  /** The file's shape, if that is not the output's. */
  dims?: readonly number[];
  /** Otherwise, the largest difference between two elements, and how large it may be. */
  error?: JsonValue;
  allowed?: number;
}

export interface OutputSummary extends TensorSummary {
  /** Of a small output, in row-major order. */
  values?: JsonValue[];
  /** Of a large one, leaving out its NaNs. */
  statistics?: Record<"min" | "max" | "mean", JsonValue> & { nans: number };
  /** For each row of an output that looks like a classifier's scores. */
  argMax?: number[];
  file?: string;
  comparison?: Comparison;
}

/** What is printed of any session. */
export interface SessionSummary
  extends Pick<Profile, "target" | "cycles" | "exchange" | "exchangeBytes" | "vertices" | "tilesUsed"> {
  model: string;
  inputs: (TensorSummary & { source: string })[];
  /** The first such tile, how many tiles need as much, and how many need as much or nearly. */
  fullestTile: { tile: number; bytes: number; ties: number; near: number };
  /** Where the vertices' cycles come from. */
  basis: CycleSource[];
  checked: boolean;
  /** How many findings were tolerated, if any were. */
  tolerated?: number;
  /** Where the page was written. */
  report?: string;
}

/** What `emu run` prints. With `--json`, it prints this. */
export interface Summary extends SessionSummary {
  outputs: OutputSummary[];
}

const MAX_VALUES = 16;
const MAX_ROWS = 8;

export function toJson(value: number | bigint): JsonValue {
  const isExact = typeof value === "bigint" ? Number.isSafeInteger(Number(value)) : Number.isFinite(value);
  return isExact ? Number(value) : String(value);
}

function statisticsOf(values: ArrayLike<number | bigint>): OutputSummary["statistics"] {
  let [min, max, total, nans]: [number | bigint, number | bigint, number, number] = [
    Infinity,
    -Infinity,
    0,
    0,
  ];
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (value < min) min = value;
    if (value > max) max = value;
    if (Number.isNaN(value)) nans++;
    else total += Number(value);
  }
  if (nans === values.length) min = max = Number.NaN;
  return { min: toJson(min), max: toJson(max), mean: toJson(total / (values.length - nans)), nans };
}

/** Scores are floats of the shape [classes] or [a few rows, classes], perhaps with more dimensions of 1. */
function argMaxOf({ type, dims, length }: Literal, values: ArrayLike<number | bigint>): number[] | undefined {
  const [rows, ...rest] = dims.length === 1 ? [1, ...dims] : dims;
  if (!isFloat(type) || length === 0 || rows > MAX_ROWS || rest.filter((size) => size > 1).length !== 1)
    return undefined;
  const classes = length / rows;
  return range(rows).map((row) => {
    let best = row * classes;
    for (let i = best + 1; i < (row + 1) * classes; i++)
      if (values[i] > values[best] || Number.isNaN(values[best])) best = i;
    return best - row * classes;
  });
}

export function summariseOutput(name: string, tensor: Literal, file: string | undefined): OutputSummary {
  const values = tensor.values();
  const contents =
    tensor.length <= MAX_VALUES
      ? { values: Array.from(values, toJson) }
      : { statistics: statisticsOf(values) };
  return { name, type: tensor.type, dims: tensor.dims, ...contents, argMax: argMaxOf(tensor, values), file };
}

export function summarise(
  model: string,
  feeds: readonly Feed[],
  profile: Profile,
  options: RunOptions,
): SessionSummary {
  const { target, memory, cycles, exchange, exchangeBytes, vertices, tilesUsed } = profile;
  const { tile, value: bytes, ties, near } = peakOf(memory.byTile);
  const inputs = feeds.map(({ name, tensor: { type, dims }, source }) => ({ name, type, dims, source }));
  const fullestTile = { tile, bytes, ties, near };
  const basis = sourcesOf(vertexTotals(profile.steps, profile.phases));
  const tolerated = profile.findings.length || undefined;
  return {
    model,
    target,
    inputs,
    fullestTile,
    tilesUsed,
    vertices,
    cycles,
    exchange,
    basis,
    exchangeBytes,
    checked: engineSettingsOf(options).check,
    tolerated,
    report: options.report,
  };
}
