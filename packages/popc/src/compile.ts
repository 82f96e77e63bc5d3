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
import { scanUserFiles } from "./source.js";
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

type Paths = string | URL | readonly (string | URL)[];

/** Checks the arguments of `api`, and preprocesses the files. */
function preprocess(api: string, paths: Paths, options: CompileOptions | undefined) {
  const settings = parseOptions(api, options, SCHEMA);
  const flags = parseFlags(settings.flags);
  const files = [...new Set([paths].flat().map((path) => checkFile(api, path)))];
  if (files.length === 0) throw new PoplarError("invalid-argument", `${api} needs at least one file.`);
  const other = files.find((file) => /\.gp$/i.test(file));
  if (other)
    throw new PoplarError(
      "unsupported-code",
      `${show(other)} is not C++ or C, and cannot be linked again. Give its sources here, or read it with loadCodelets.`,
    );
  const clang = findClang(settings.clang);
  const frontend = new Frontend(clang, flags);
  // What a file of assembly defines stays undefined, which refuses only the vertices that call it.
  const units = files.filter((file) => !/\.s$/i.test(file)).map((file) => frontend.preprocess(file));
  return { settings, flags, clang, files, units };
}

/**
 * Compiles C++ files, and any C files that they call, into vertex types for `graph.addCodelets`. The result is
 * cached by the content of the files and of all that they include.
 */
export function compileCodelets(
  paths: string | URL | readonly (string | URL)[],
  options?: CompileOptions,
): CompiledCodelets {
  const { settings, flags, clang, units } = preprocess("compileCodelets", paths, options);
  const key = digest(JSON.stringify([FORMAT, RELEASE, COSTS, clang.version, flags, runtimeSources(), units]));
  const cached = nodeModule("node:path", PURPOSE).join(
    settings.cacheDirectory || cacheFolder("popc"),
    `${key}.gp`,
  );
  return getOrCreate(known, key, () => cachedOnDisk(cached, () => build(clang, flags, units)));
}

/** The files that `compileCodelets` would read, by default without system headers: what a build tool should watch. */
export function codeletDependencies(
  paths: string | URL | readonly (string | URL)[],
  options?: CompileOptions,
  withSystemHeaders = false,
): string[] {
  const { files, units } = preprocess("codeletDependencies", paths, options);
  const included = units.flatMap(({ text }) => [...scanUserFiles(text, withSystemHeaders)]);
  // clang's names for its own input are in angle brackets.
  return [...new Set([...files, ...included.filter((file) => !file.startsWith("<"))])];
}

/** Reads the codelets that `save` or `emu popc` wrote. It needs no compiler. */
export function loadCodelets(path: string | URL): CompiledCodelets {
  return new CompiledCodelets(readObject(checkFile("loadCodelets", path)));
}
