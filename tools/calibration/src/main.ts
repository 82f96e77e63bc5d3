/** Prints the tables of docs/cycle-estimates.md. An argument keeps only the rows whose ids contain it. */
import { hasShared, sharedPath } from "@emu/testing";
import { compare, formatTables } from "./compare.js";
import { compareWithHardware, formatHardwareTable } from "./hardware/compare.js";
import { compareNetwork, formatNetworkTable, readNetworkRows } from "./hardware/networks.js";
import { readHardwareRows } from "./hardware/rows.js";
import { readRows } from "./rows.js";

if (!hasShared) {
  console.error(
    `The published figures are not in ${sharedPath("ipu")}. Set EMU_SHARED to the folder that holds ipu/.`,
  );
  process.exit(1);
}
const isWanted = ({ id }: { id: string }): boolean => id.includes(process.argv[2] ?? "");
const networks = readNetworkRows(sharedPath("ipu", "hardware.json")).filter(isWanted);
if (networks.length > 0) console.log(`${formatNetworkTable(networks.map(compareNetwork))}\n`);
const measured = readHardwareRows(sharedPath("ipu", "hardware.json")).filter(isWanted);
if (measured.length > 0) console.log(`${formatHardwareTable(measured.map(compareWithHardware))}\n`);
const modelled = readRows(sharedPath("ipu", "calibration.json")).filter(isWanted);
if (modelled.length > 0) console.log(formatTables(modelled.map(compare)));
