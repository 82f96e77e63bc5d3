// What Python's `popart` starts.
import { runPythonServer } from "./dist/internal.js";

await runPythonServer(process.argv[2], ...process.argv.slice(3).map(Number));
