/** What this package's server script and the repository's tools need. It may change in any release. */
export { readSources } from "./folder/sources.js";
export { generateClient } from "./generate/client.js";
export { runPythonServer, runServer } from "./run-server.js";
