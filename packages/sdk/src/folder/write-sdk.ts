/** Writes the folder that stands in for Graphcore's SDK. */
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { PoplarError } from "@emu/poplar";
import { option, parseOptions, show, temporaryIn, warnOnce } from "@emu/poplar/internal";
import { generateClient } from "../generate/client.js";
import { type Compiler, compileLibrary, findCompiler, LIBRARY_FILE, NO_COMPILER } from "./compile.js";
import { PYTHON_SERVER, pythonFiles } from "./python.js";
import { ARCHIVES, CMAKE_PACKAGE, CMAKE_VERSION, commandScript, enableScript, MARK } from "./scripts.js";
import { digestOf, PACKAGE_FOLDER, readSources } from "./sources.js";

/** Options of `writeSdk`. */
export interface SdkOptions {
  /** The C++ compiler. By default `CXX`, or else the first of `c++`, `g++` and `clang++` on `PATH`. */
  readonly compiler?: string;
  /** The script of the `emu` command, from `@emu/cli`. Without one, the folder has no `emu`, `popc` or `poprun`. */
  readonly emu?: string;
  /** Hears that there is no compiler, so that the folder is only for Python. By default that goes to stderr. */
  readonly onWarning?: (message: string) => void;
  /** Stops the work, and leaves the folder as it was. The promise then rejects with the signal's reason. */
  readonly signal?: AbortSignal;
}

const SCHEMA = {
  compiler: option.text(undefined),
  emu: option.text(undefined),
  onWarning: option.callback<(message: string) => void>(),
  signal: {
    expected: "an AbortSignal",
    fallback: undefined,
    parse: (value: unknown): AbortSignal | undefined => (value instanceof AbortSignal ? value : undefined),
  },
};

/** All that an SDK folder holds. The script goes last, so that it vouches for the rest. */
const PARTS = ["bin", "include", "lib", "python", "enable.sh"];
/** The commands in `bin`, each with its first arguments to `emu`. */
const COMMANDS = { emu: [], popc: ["popc"], poprun: ["poprun"] };
const STAGING = ".emu-";
const EMPTY_ARCHIVE = "!<arch>\n";

function writeFiles(folder: string, files: Iterable<readonly [string, string]>, mode?: number): void {
  for (const [path, text] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text, { mode });
  }
}

/** Writing replaces `bin`, `include`, `lib` and `python`, which in any other folder would be the user's own. */
function checkReplaceable(folder: string): void {
  if (folder.includes(delimiter) || folder.includes(";"))
    throw new PoplarError(
      "invalid-argument",
      `${show(folder)} cannot be on a search path. Choose a path with no ":" or ";".`,
    );
  if (!existsSync(folder) || readdirSync(folder).every((name) => name.startsWith(STAGING))) return;
  const script = join(folder, "enable.sh");
  if (existsSync(script) && readFileSync(script, "utf8").startsWith(MARK)) return;
  throw new PoplarError(
    "write-failed",
    `${show(folder)} holds other files than an SDK's. Choose a new or an empty folder.`,
  );
}

/** Returns the files that a C++ program cannot work without. */
async function buildCpp(
  staging: string,
  folder: string,
  compiler: Compiler,
  signal: AbortSignal | undefined,
): Promise<string[]> {
  const sources = readSources();
  const [node, server] = [process.execPath, join(PACKAGE_FOLDER, "server.js")];
  const generated = generateClient(sources.include, { node, server, folder, digest: digestOf(sources) });
  const client = new Map([...generated, ...sources.client]);
  writeFiles(join(staging, "client"), client);
  writeFiles(join(staging, "include"), sources.include);
  writeFiles(staging, [
    ...ARCHIVES.map((name) => [`lib/lib${name}.a`, EMPTY_ARCHIVE] as const),
    ...["poplar", "poplibs", ...ARCHIVES].flatMap((name) => [
      [`lib/cmake/${name}/${name}-config.cmake`, CMAKE_PACKAGE] as const,
      [`lib/cmake/${name}/${name}-config-version.cmake`, CMAKE_VERSION] as const,
    ]),
  ]);
  await compileLibrary(
    compiler,
    join(staging, "client"),
    [...client.keys()].filter((name) => name.endsWith(".cpp")),
    {
      include: "../include",
      output: `../lib/${LIBRARY_FILE}`,
      installedPath: join(folder, "lib", LIBRARY_FILE),
      signal,
    },
  );
  return [join(folder, "lib", LIBRARY_FILE), server];
}

/** Builds in `staging` what is to be in `folder`. */
async function build(
  staging: string,
  folder: string,
  compiler: Compiler | undefined,
  { emu, signal }: Pick<SdkOptions, "emu" | "signal">,
): Promise<void> {
  const node = process.execPath;
  for (const part of PARTS.slice(0, -1)) mkdirSync(join(staging, part));
  writeFiles(join(staging, "python"), await pythonFiles(folder));
  if (emu)
    for (const [name, words] of Object.entries(COMMANDS))
      writeFiles(staging, [[`bin/${name}`, commandScript([node, resolve(emu), ...words])]], 0o755);
  const needed = compiler ? await buildCpp(staging, folder, compiler, signal) : [];
  writeFiles(staging, [["enable.sh", enableScript(folder, [...needed, node, PYTHON_SERVER])]]);
}

/**
 * Writes Poplar's headers, libraries and CMake packages, PopART's Python package and `enable.sh` into a folder that is
 * new, empty, or an earlier SDK. The library is compiled here, which takes some seconds. A failure leaves the folder as it was.
 */
export async function writeSdk(path: string, options?: SdkOptions): Promise<void> {
  if (typeof path !== "string" || path === "")
    throw new PoplarError("invalid-argument", `writeSdk takes a folder's path, not ${show(path)}.`);
  const settings = parseOptions("writeSdk", options, SCHEMA);
  const folder = resolve(path);
  let made: string | undefined;
  let staging: string | undefined;
  try {
    checkReplaceable(folder);
    const compiler = await findCompiler(settings.compiler);
    made = mkdirSync(folder, { recursive: true });
    staging = temporaryIn(folder);
    mkdirSync(staging);
    await build(staging, folder, compiler, settings);
    settings.signal?.throwIfAborted();
    for (const part of PARTS) {
      rmSync(join(folder, part), { recursive: true, force: true });
      renameSync(join(staging, part), join(folder, part));
    }
    made = undefined;
    if (!compiler) warnOnce(settings.onWarning)(NO_COMPILER);
  } catch (cause) {
    const { syscall, code } = cause as NodeJS.ErrnoException;
    if (!syscall) throw cause;
    throw new PoplarError(
      "write-failed",
      `Cannot write ${show(folder)} (${code}). Choose a folder that you can write to.`,
      { cause },
    );
  } finally {
    for (const leftover of [staging, made])
      if (leftover) rmSync(leftover, { recursive: true, force: true, maxRetries: 2 });
  }
}
