import { basename, resolve } from "node:path";
import { show, writeFileWhole } from "@emu/poplar/internal";
import { UsageError } from "../terminal/errors.js";
import { columns } from "../terminal/format.js";
import { printable, type Terminal } from "../terminal/terminal.js";
import { readProfile } from "./read.js";

export interface ReportOptions {
  html?: string;
  trace?: string;
}

/** Writes a profile file's page, its trace or both, and prints where. */
export async function writeReport(path: string, options: ReportOptions, terminal: Terminal): Promise<void> {
  const { trace } = options;
  const html = options.html ?? (trace === undefined ? `${path.replace(/\.json$/i, "")}.html` : undefined);
  const files = [path, html, trace].flatMap((file) => (file === undefined ? [] : resolve(file)));
  const repeated = files.find((file, i) => files.indexOf(file) < i);
  if (repeated !== undefined)
    throw new UsageError(
      "usage",
      `${show(repeated)} is named twice. The profile, the page and the trace need a file each.`,
    );

  const { renderHtml, renderTrace } = await import("@emu/report");
  const profile = await readProfile(path);
  const rows: string[][] = [];
  if (html !== undefined) {
    writeFileWhole(html, renderHtml(profile, { title: basename(path) }));
    rows.push(["Report", printable(html)]);
  }
  if (trace !== undefined) {
    writeFileWhole(trace, renderTrace(profile));
    rows.push(["Trace", `${printable(trace)} (open it in Perfetto)`]);
  }
  terminal.print(columns(rows).join("\n"));
}
