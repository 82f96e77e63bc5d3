// What a C++ program's libpoplar starts.
import { runServer } from "./dist/internal.js";

await runServer(process.argv[2], Number(process.argv[3]));
