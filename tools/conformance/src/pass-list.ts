import { readFileSync, writeFileSync } from "node:fs";

const FILE = new URL("../passing.txt", import.meta.url);

const TRUNCATED = "The file expects float to bfloat16 to truncate; the specification rounds to nearest even.";

const WRAPPED = "The file expects a result below −128 to wrap; the specification saturates.";

const SATURATED =
  "The file expects infinity to saturate in a FNUZ type; before opset 24 the specification gives NaN.";

/** The backend cases that give other numbers than their files, each with the reason. */
export const EXCLUSIONS: ReadonlyMap<string, string> = new Map([
  ["node/test_cast_FLOAT_to_BFLOAT16", TRUNCATED],
  ["node/test_castlike_FLOAT_to_BFLOAT16", TRUNCATED],
  ["node/test_castlike_FLOAT_to_BFLOAT16_expanded", TRUNCATED],
  ["node/test_cast_FLOAT16_to_FLOAT8E4M3FNUZ", SATURATED],
  ["node/test_cast_FLOAT16_to_FLOAT8E5M2FNUZ", SATURATED],
  ["node/test_cast_FLOAT_to_FLOAT8E4M3FNUZ", SATURATED],
  ["node/test_cast_FLOAT_to_FLOAT8E5M2FNUZ", SATURATED],
  ["node/test_castlike_FLOAT_to_FLOAT8E5M2FNUZ", SATURATED],
  ["node/test_castlike_FLOAT_to_FLOAT8E5M2FNUZ_expanded", SATURATED],
  ["node/test_qlinearmatmul_2D_int8_float16", WRAPPED],
  ["node/test_qlinearmatmul_3D_int8_float16", WRAPPED],
]);

/** The backend cases that are known to pass. */
export function readPassList(): Set<string> {
  return new Set(readFileSync(FILE, "utf8").split(/\s+/).filter(Boolean));
}

export function writePassList(names: Iterable<string>): void {
  writeFileSync(FILE, `${[...names].sort().join("\n")}\n`);
}
