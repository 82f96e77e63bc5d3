import { PoplarError } from "@emu/poplar";
import {
  BoundedCache,
  cacheFolder,
  getOrCreate,
  nodeModule,
  type Option,
  option,
  parseOptions,
  RELEASE,
  show,
  writeFileWhole,
} from "@emu/poplar/internal";
import { build } from "./build.js";
import { CompiledCodelets } from "./codelets.js";
import { COSTS } from "./cycles/costs.js";
import { parseFlags } from "./flags.js";
import { Frontend, packagePath } from "./frontend.js";
import { type CodeletObject, decodeObject, digest, encodeObject, FORMAT } from "./object-file.js";
import { findClang, PURPOSE } from "./toolchain.js";

/** Options of `compileCodelets`. */
export interface CompileOptions {
  /** popc's flags, such as `"-O3 -I include -DN=4"`, as one string or one for each. */
  readonly flags?: string | readonly string[];
  /** The compiler. By default `EMU_CLANG`, then the one in `WASI_SDK_PATH`, then any on `PATH`. */
  readonly clang?: string;
  /** Where results are kept. By default `popc` in `EMU_CACHE_DIR`, or else `emu/popc` in the user's cache. */
  readonly cacheDirectory?: string;
}

const flagsOption: Option<string | readonly string[]> = {
  expected: "a string or an array of strings",
  fallback: [],
  parse: (value) =>
    [value].flat().every((flag) => typeof flag === "string") ? (value as string | string[]) : undefined,
};

const SCHEMA = { flags: flagsOption, clang: option.text(""), cacheDirectory: option.text("") };

/** Compiling the same files again gives the same vertex types, so a graph can be given them twice. */
const known = new BoundedCache<string, CompiledCodelets>(64);

function checkFile(api: string, given: unknown): string {
  const isUrl = given instanceof URL && given.protocol === "file:";
  if (typeof given !== "string" && !isUrl)
    throw new PoplarError("invalid-argument", `${api} takes a file's path, not ${show(given)}.`);
  const { accessSync, constants, statSync } = nodeModule("node:fs", PURPOSE);
  const path = isUrl
    ? nodeModule("node:url", PURPOSE).fileURLToPath(given)
    : nodeModule("node:path", PURPOSE).resolve(given as string);
  let reason = "it is not a file";
  try {
    accessSync(path, constants.R_OK);
    if (statSync(path).isFile()) return path;
  } catch (error) {
    reason = (error as NodeJS.ErrnoException).code ?? String(error);
  }
  throw new PoplarError("read-failed", `Cannot read ${show(path)} (${reason}). Check the path.`);
}

function readObject(path: string): CodeletObject {
  return decodeObject(nodeModule("node:fs", PURPOSE).readFileSync(path, "utf8"), show(path));
}

function runtimeSources(): string[] {
  const { readdirSync, readFileSync } = nodeModule("node:fs", PURPOSE);
  return readdirSync(packagePath("runtime"))
    .sort()
    .map((name) => readFileSync(packagePath(`runtime/${name}`), "utf8"));
}

/** A cache that cannot be read or written costs time, and nothing else. */
function cachedOnDisk(path: string, make: () => CodeletObject): CompiledCodelets {
  try {
    return new CompiledCodelets(readObject(path));
  } catch {
    const object = make();
    const codelets = new CompiledCodelets(object);
    try {
      writeFileWhole(path, encodeObject(object));
    } catch {}
    return codelets;
  }
}

/**
 * Compiles C++ files, and any C files that they call, into vertex types for `graph.addCodelets`. The result is
 * cached by the content of the files and of all that they include.
 */
export function compileCodelets(
  paths: string | URL | readonly (string | URL)[],
  options?: CompileOptions,
): CompiledCodelets {
  const settings = parseOptions("compileCodelets", options, SCHEMA);
  const flags = parseFlags(settings.flags);
  const files = [...new Set([paths].flat().map((path) => checkFile("compileCodelets", path)))];
  if (files.length === 0)
    throw new PoplarError("invalid-argument", "compileCodelets needs at least one file.");
  const other = files.find((file) => /\.(s|gp)$/i.test(file));
  if (other)
    throw new PoplarError(
      "unsupported-code",
      `${show(other)} is not C++ or C. Assembly is not supported, and a file from emu popc is for loadCodelets.`,
    );
  const clang = findClang(settings.clang);
  const frontend = new Frontend(clang, flags);
  const units = files.map((file) => frontend.preprocess(file));
  const key = digest(JSON.stringify([FORMAT, RELEASE, COSTS, clang.version, flags, runtimeSources(), units]));
  const cached = nodeModule("node:path", PURPOSE).join(
    settings.cacheDirectory || cacheFolder("popc"),
    `${key}.gp`,
  );
  return getOrCreate(known, key, () => cachedOnDisk(cached, () => build(clang, flags, units)));
}

/** Reads the codelets that `save` or `emu popc` wrote. It needs no compiler. */
export function loadCodelets(path: string | URL): CompiledCodelets {
  return new CompiledCodelets(readObject(checkFile("loadCodelets", path)));
}
