/** A file of the command's bundle, as V8 compiles it. The build leaves each file's bytecode beside the file. */

// An import of these would load all that they export.
const { readFileSync } = process.getBuiltinModule("node:fs");
const { setFlagsFromString } = process.getBuiltinModule("node:v8");
const vm = process.getBuiltinModule("node:vm");

/** The names that a file's code is given, in the order of the arguments. */
const PARAMETERS = "exports, require, __filename, importPackage";

/** Compiling a model is over in a second or two, and V8 would spend as long again perfecting code that then hardly runs. */
const FLAGS = [
  "--max-inlined-bytecode-size-cumulative=200",
  "--no-turbo-inline-array-builtins",
  "--no-turbo-loop-peeling",
];
/** The last major version that is known to have the flags. V8 complains on stderr of one that it lacks. */
const LAST_KNOWN_NODE = 24;

/** Bytecode is tied to the flags, so the build calls this too. */
export function tuneV8(): void {
  if (Number.parseInt(process.versions.node, 10) <= LAST_KNOWN_NODE)
    for (const flag of FLAGS) setFlagsFromString(flag);
}

/** Only the same Node can be trusted with the bytecode. */
export function bytecodePathOf(path: string): string {
  return `${path}.${process.version}-${process.platform}-${process.arch}`;
}

/** Running the script gives a function of `PARAMETERS`. */
export function scriptOf(path: string, cachedData?: Buffer): import("node:vm").Script {
  return new vm.Script(`(function (${PARAMETERS}) {${readFileSync(path, "utf8")}\n})`, {
    filename: path,
    cachedData,
  });
}
