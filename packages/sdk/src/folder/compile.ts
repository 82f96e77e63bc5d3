/** Builds the client library with the user's own compiler, so that it matches their C++ library. */
import { execFile } from "node:child_process";
import { availableParallelism } from "node:os";
import { promisify } from "node:util";
import { PoplarError } from "@emu/poplar";
import { show } from "@emu/poplar/internal";

const run = promisify(execFile);

const IS_MAC = process.platform === "darwin";
export const LIBRARY_FILE = IS_MAC ? "libpoplar.dylib" : "libpoplar.so";

/** These come after the user's flags, which are meant for programs too. */
const NEEDED_FLAGS = [
  "-std=c++17",
  "-fPIC",
  "-pthread",
  "-fexceptions",
  "-fvisibility=default",
  "-fvisibility-inlines-hidden",
];
const INSTALL =
  "Install one, as with `apt install g++` on Debian or Ubuntu, or `xcode-select --install` on macOS; " +
  "or name one in CXX. Then run `emu sdk` again.";

/** A program and its first arguments, as in `ccache g++ -m64`. */
export type Compiler = readonly [string, ...string[]];

const wordsOf = (text = ""): string[] => text.match(/\S+/g) ?? [];

export const NO_COMPILER = `There is no c++, g++ or clang++ on PATH, so the SDK is only for Python. C++ programs need a compiler. ${INSTALL}`;

/** The compiler that is named, here or in `CXX`, which must run; or else the system's, if there is one. */
export async function findCompiler(named: string | undefined): Promise<Compiler | undefined> {
  const chosen = named ? [named] : wordsOf(process.env.CXX);
  const candidates = chosen.length > 0 ? [chosen] : [["c++"], ["g++"], ["clang++"]];
  for (const [program, ...args] of candidates) {
    const isFound = await run(program, [...args, "--version"]).then(Boolean, () => false);
    if (isFound) return [program, ...args];
  }
  if (chosen.length === 0) return undefined;
  throw new PoplarError("no-compiler", `The C++ compiler ${show(chosen.join(" "))} does not run. ${INSTALL}`);
}

/** Compiles `files`, in `folder`, into `output`. A program will find the library at `installedPath`. */
export async function compileLibrary(
  [program, ...leading]: Compiler,
  folder: string,
  files: readonly string[],
  {
    include,
    output,
    installedPath,
    signal,
  }: { include: string; output: string; installedPath: string; signal?: AbortSignal },
): Promise<void> {
  const flags = [...leading, "-O1", ...wordsOf(process.env.CXXFLAGS), ...NEEDED_FLAGS, "-I", include];
  const queue = [...files];
  const failures: unknown[] = [];
  const compile = (args: string[]): Promise<unknown> =>
    run(program, [...flags, ...args], { cwd: folder, maxBuffer: 2 ** 28, signal }).catch((error) =>
      failures.push(error),
    );
  const work = async (): Promise<void> => {
    for (let file = queue.shift(); file && failures.length === 0; file = queue.shift())
      await compile(["-c", file, "-o", `${file}.o`]);
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  // The library ends the server as it unloads, so the library must stay until the program ends.
  const linking = IS_MAC ? ["-install_name", installedPath] : [`-Wl,-soname,${LIBRARY_FILE},-z,nodelete`];
  if (failures.length === 0)
    await compile(["-shared", ...linking, ...files.map((file) => `${file}.o`), "-o", output]);
  signal?.throwIfAborted();
  if (failures.length === 0) return;
  const { stderr, message } = failures[0] as { stderr?: string; message: string };
  throw new PoplarError(
    "compile-failed",
    `${show(program)} cannot build the SDK's library, which needs C++17, as in g++ 9 or clang 10. Check CXXFLAGS, or name another compiler in CXX.\n${(stderr || message).slice(0, 4000)}`,
    { cause: failures[0] },
  );
}
