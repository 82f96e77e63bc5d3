/** Passes on what the instances write, in whole tagged lines, and notes which fail. */
import type { Readable } from "node:stream";
import type { Terminal } from "../terminal/terminal.js";
import { type Failure, readReport } from "./instance-script.js";
import { Lines, type Writer } from "./lines.js";
import type { PoprunOptions } from "./options.js";

/** After this long with nothing more, a line with no end is shown as it is. */
const PAUSE_MS = 500;

export class Output {
  /** By instance, the earliest first. Those that mpirun then ends report nothing. */
  readonly failures = new Map<number, Failure>();
  /** What mpirun itself wrote to stderr. It is held back, since it only repeats a failure that an instance reports. */
  remarks = "";

  constructor(
    private readonly terminal: Terminal,
    private readonly options: PoprunOptions,
  ) {}

  /** Reads `source` to its end. `padding` is as for `Lines`. */
  relay(name: "stdout" | "stderr", source: Readable, padding?: string): void {
    const { onlyOutputFromInstance: shown, tagOutput = true, verbose } = this.options;
    let ready = "";
    /** The writer of a line that has been shown in part. */
    let open: { writer: Writer } | undefined;
    const show = (writer: Writer, text: string): void => {
      if (text === "") return;
      if (writer === undefined && name === "stderr" && !verbose) this.remarks += text;
      else if (writer === undefined || !shown || shown.includes(writer)) {
        if (open && open.writer !== writer) ready += "\n";
        const isNew = !open || open.writer !== writer;
        ready += isNew && tagOutput && writer !== undefined ? `[1,${writer}]<${name}>:${text}` : text;
        open = text.endsWith("\n") ? undefined : { writer };
      }
    };
    const lines = new Lines((instance, text) => {
      const report = instance === undefined ? undefined : readReport(text);
      if (report && instance !== undefined) this.failures.set(instance, report.failure);
      show(instance, report?.text ?? text);
    }, padding);
    const write = (): void => {
      if (ready !== "") this.terminal.relay(name, ready);
      ready = "";
    };
    const pause = setTimeout(() => {
      lines.flush();
      write();
    }, PAUSE_MS);
    source.on("data", (chunk: Buffer) => {
      lines.push(chunk);
      write();
      pause.refresh();
    });
    source.on("close", () => {
      clearTimeout(pause);
      lines.end();
      if (open) ready += "\n";
      write();
    });
  }
}
