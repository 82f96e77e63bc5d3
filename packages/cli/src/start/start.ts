/** Starts the command's bundle, which is CommonJS: Node 20 has no way to give bytecode to an ES module. */
import { bytecodePathOf, scriptOf, tuneV8 } from "./script.js";

const { existsSync, readFileSync } = process.getBuiltinModule("node:fs");
const { fileURLToPath } = process.getBuiltinModule("node:url");
const requirePackage = process.getBuiltinModule("node:module").createRequire(import.meta.url);

const loaded = new Map<string, object>();

function requireFile(name: string): unknown {
  if (!name.startsWith("./")) return requirePackage(name);
  if (!loaded.has(name)) {
    const path = fileURLToPath(new URL(`bundle/${name}`, import.meta.url));
    const bytecode = bytecodePathOf(path);
    const run = scriptOf(path, existsSync(bytecode) ? readFileSync(bytecode) : undefined).runInThisContext();
    loaded.set(name, {});
    run(loaded.get(name), requireFile, path, (specifier: string) => import(specifier));
  }
  return loaded.get(name);
}

// Node's own modules have bytecode too, which V8 refuses once a flag has changed.
for (const name of ["child_process", "crypto", "os", "worker_threads", "zlib"])
  requirePackage(`node:${name}`);
tuneV8();
requireFile("./main.cjs");
