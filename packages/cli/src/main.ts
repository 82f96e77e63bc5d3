import { runCli } from "./program.js";

// A reader that stops early, as `head` does, is no fault of ours.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code === "EPIPE") return;
  process.stderr.write(`error [write-failed]: Cannot write the results (${error.code}).\n`);
  process.exitCode = 1;
});

runCli(process.argv.slice(2)).then((status) => {
  process.exitCode ||= status;
});
