import { basename } from "node:path";
import { FileClaims } from "../files/claims.js";
import { lookUp, writeResult } from "../files/write.js";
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
  // Nothing can lie beside /dev/stdin, or beside what a shell's <(…) gives.
  const stem = lookUp(path)?.descriptor === undefined ? path : "profile";
  const html = options.html ?? (trace === undefined ? `${stem.replace(/\.json$/i, "")}.html` : undefined);
  const claims = new FileClaims(terminal);
  claims.reads("the profile", path);
  claims.writes("--html", html);
  claims.writes("--trace", trace);

  const { renderHtml, renderTrace } = await import("@emu/report");
  const profile = await readProfile(path);
  const rows: string[][] = [];
  if (html !== undefined) {
    await writeResult(html, renderHtml(profile, { title: basename(path) }));
    rows.push(["Report", printable(html)]);
  }
  if (trace !== undefined) {
    await writeResult(trace, renderTrace(profile));
    rows.push(["Trace", `${printable(trace)} (open it in Perfetto)`]);
  }
  terminal.print(columns(rows).join("\n"));
}
