import { grouped, rounded } from "../terminal/format.js";
import type { Terminal } from "../terminal/terminal.js";

const WIDTH = 20;
/** A small model makes thousands of steps a second. */
const REDRAW_MS = 100;

/** Shows how far an epoch is, on a terminal only. */
export class ProgressBar {
  #drawn = -Infinity;

  constructor(
    private readonly terminal: Terminal,
    private readonly label: string,
    private readonly steps: number,
  ) {}

  show(done: number, loss: number): void {
    const now = performance.now();
    if (now - this.#drawn < REDRAW_MS) return;
    this.#drawn = now;
    const bar = "█".repeat(Math.floor((WIDTH * done) / this.steps)).padEnd(WIDTH, "░");
    this.terminal.progress(
      `${this.label} ${bar} ${grouped(done)}/${grouped(this.steps)}  loss ${rounded(loss)}`,
    );
  }
}
