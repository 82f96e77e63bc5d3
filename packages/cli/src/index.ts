export { runCli } from "./program.js";
export type { Streams } from "./terminal/terminal.js";
