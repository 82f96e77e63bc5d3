// `node run.mjs FILE` prints what a saved executable of build.mjs does.
import { readFileSync } from "node:fs";
import { observe, open } from "./observe.mjs";

console.log(JSON.stringify(observe(open(readFileSync(process.argv[2])))));
