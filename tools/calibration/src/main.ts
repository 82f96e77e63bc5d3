/** Prints the tables of docs/cycle-estimates.md. An argument keeps only the rows whose ids contain it. */
import { hasShared, sharedPath } from "@emu/testing";
import { compare, formatTables } from "./compare.js";
import { readRows } from "./rows.js";

const path = sharedPath("ipu", "calibration.json");
if (!hasShared) {
  console.error(`The published figures are not at ${path}. Set EMU_SHARED to the folder that holds ipu/.`);
  process.exit(1);
}
const rows = readRows(path).filter(({ id }) => id.includes(process.argv[2] ?? ""));
console.log(formatTables(rows.map(compare)));
