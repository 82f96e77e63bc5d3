/** Finds clang, and runs it. No shell is involved. */
import { PoplarError } from "@emu/poplar";
import { getOrCreate, nodeModule, nodeProcess, show } from "@emu/poplar/internal";

export const PURPOSE = "Compiling C++ codelets";

/** Older linkers crash while writing relocations, and older compilers lack builtins that the headers use. */
const OLDEST_CLANG = 18;
const MAX_OUTPUT_BYTES = 2 ** 29;
/** Two names for one target. wasi-sdk has its libraries only under the first, and Debian only under the second. */
const TARGETS = ["wasm32-wasip1", "wasm32-wasi"];

const INSTALL =
  "On Debian or Ubuntu: apt install clang-19 lld-19 wasi-libc libc++-19-dev-wasm32 libc++abi-19-dev-wasm32 libclang-rt-19-dev-wasm32. " +
  "Elsewhere, unpack wasi-sdk and set WASI_SDK_PATH to its folder. EMU_CLANG names a clang that is not on PATH.";

export interface Outcome {
  readonly ok: boolean;
  readonly stdout: string;
  readonly stderr: string;
}

function spawn(command: string, args: readonly string[], cwd?: string): Outcome {
  const { spawnSync } = nodeModule("node:child_process", PURPOSE);
  const { status, stdout, stderr, error } = spawnSync(command, args, {
    cwd,
    encoding: "utf8",
    maxBuffer: MAX_OUTPUT_BYTES,
    stdio: ["ignore", "pipe", "pipe"],
  });
  return { ok: status === 0, stdout: stdout ?? "", stderr: stderr || (error?.message ?? "") };
}

export class Clang {
  constructor(
    readonly path: string,
    /** All that `--version` prints. */
    readonly version: string,
    readonly target: string,
  ) {}

  run(args: readonly string[], cwd?: string): Outcome {
    return spawn(
      this.path,
      [`--target=${this.target}`, "-fno-color-diagnostics", "-fshow-overloads=best", ...args],
      cwd,
    );
  }

  /** `run`, which throws clang's own message if it fails. */
  check(args: readonly string[], cwd?: string): Outcome {
    const outcome = this.run(args, cwd);
    if (outcome.ok) return outcome;
    throw new PoplarError("compile-failed", outcome.stderr.trim());
  }
}

/** The first of the linker and the libraries that `clang` cannot find for its target. */
function missingFrom(clang: Clang): string | undefined {
  const { existsSync } = nodeModule("node:fs", PURPOSE);
  const { isAbsolute } = nodeModule("node:path", PURPOSE);
  return ["wasm-ld", "libc.a", "libc++.a"].find((name) => {
    const found = clang.run([`-print-${name.endsWith(".a") ? "file" : "prog"}-name=${name}`]).stdout.trim();
    return !isAbsolute(found) || !existsSync(found);
  });
}

/** The compiler at a path; or, if it will not do, why. */
function probe(path: string): Clang | string {
  const { stdout } = spawn(path, ["--version"]);
  const major = Number(/clang version (\d+)/.exec(stdout)?.[1]);
  if (!major) return `${show(path)} does not run as clang`;
  if (major < OLDEST_CLANG) return `${show(path)} is clang ${major}, which is older than ${OLDEST_CLANG}`;
  const missing = new Set<string>();
  for (const target of TARGETS) {
    const clang = new Clang(path, stdout, target);
    const name = missingFrom(clang);
    if (name === undefined) return clang;
    missing.add(name);
  }
  return `${show(path)} has no ${[...missing].join(" or ")} for WebAssembly`;
}

/** Each clang on PATH: the plain name first, then the newest. */
function clangsOnPath(): string[] {
  const { readdirSync } = nodeModule("node:fs", PURPOSE);
  const { delimiter, isAbsolute, join } = nodeModule("node:path", PURPOSE);
  const list = (folder: string): string[] => {
    try {
      return readdirSync(folder);
    } catch {
      return [];
    }
  };
  return (nodeProcess?.env.PATH ?? "")
    .split(delimiter)
    .filter(isAbsolute)
    .flatMap((folder) =>
      list(folder)
        .filter((name) => /^clang(-\d+)?(\.exe)?$/.test(name))
        .sort(
          (a, b) =>
            (Number.parseInt(b.slice(6), 10) || Infinity) - (Number.parseInt(a.slice(6), 10) || Infinity),
        )
        .map((name) => join(folder, name)),
    );
}

const probed = new Map<string, Clang | string>();

/** A compiler that is named, here or in the environment, is the only one tried. */
export function findClang(named: string | undefined): Clang {
  const { join, resolve } = nodeModule("node:path", PURPOSE);
  const { EMU_CLANG, WASI_SDK_PATH } = nodeProcess?.env ?? {};
  const chosen = named || EMU_CLANG || (WASI_SDK_PATH && join(WASI_SDK_PATH, "bin", "clang"));
  const problems: string[] = [];
  for (const path of chosen ? [/[\\/]/.test(chosen) ? resolve(chosen) : chosen] : clangsOnPath()) {
    const result = getOrCreate(probed, path, () => probe(path));
    if (result instanceof Clang) return result;
    problems.push(result);
  }
  throw new PoplarError(
    "no-compiler",
    `C++ codelets need clang with its WebAssembly libraries, but ${problems[0] ?? "there is no clang on PATH"}. ${INSTALL}`,
  );
}

/** Whether `compileCodelets` can find a compiler. */
export function hasCompiler(): boolean {
  try {
    findClang(undefined);
    return true;
  } catch (error) {
    if (error instanceof PoplarError) return false;
    throw error;
  }
}
