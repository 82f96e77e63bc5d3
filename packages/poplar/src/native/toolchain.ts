/** The system's C compiler, and what it says of this CPU. */
import { show } from "../base/errors.js";
import { getOrCreate } from "../base/memo.js";
import { nodeModule, nodeProcess } from "../base/node.js";
import type { HostVectors } from "./c-vectors.js";
import { Loader } from "./loader.js";

export interface Toolchain {
  /** The compiler and its flags. */
  readonly command: readonly string[];
  /** Differs for compilers or CPUs that would make other code. */
  readonly identity: string;
  readonly vectors: HostVectors;
  readonly loader: Loader;
}

/** Fusing a product into a sum would change the bits, and so would fast mathematics, which `CC` may ask for. */
const FLAGS = [
  "-O2",
  "-fno-fast-math",
  "-ffp-contract=off",
  "-fno-math-errno",
  "-fno-strict-aliasing",
  "-fPIC",
  "-pipe",
  "-w",
];
/** The hosts whose floats round as WebAssembly's do, with the flags for their vectors. */
const ARCH_FLAGS: Readonly<Record<string, readonly string[]>> = { x64: ["-march=native"], arm64: [] };
const PROBE_MS = 5000;

const found = new Map<string, Toolchain | string>();

function probe({ arch, platform, env }: NodeJS.Process): Toolchain | string {
  if (!ARCH_FLAGS[arch] || platform === "win32") return `there is no native code for ${platform} on ${arch}`;
  const compiler = env.CC?.match(/\S+/g) ?? ["cc"];
  // Kernels are compiled in another folder.
  const program = compiler[0].includes("/")
    ? nodeModule("node:path", "Native code").resolve(compiler[0])
    : compiler[0];
  const command = [program, ...compiler.slice(1), ...FLAGS, ...ARCH_FLAGS[arch]];
  const { status, stdout } = nodeModule("node:child_process", "Native code").spawnSync(
    command[0],
    [...command.slice(1), "-dM", "-E", "-x", "c", "/dev/null"],
    { encoding: "utf8", timeout: PROBE_MS, killSignal: "SIGKILL" },
  );
  const has = (macro: string): boolean => stdout.includes(`#define ${macro} `);
  if (status !== 0 || !has("__GNUC__"))
    return `${show(compiler.join(" "))} does not run as GCC or clang does`;
  const hasAvx2 = has("__AVX2__") && has("__FMA__");
  const bytes = !hasAvx2 ? 16 : has("__AVX512VL__") && has("__AVX512DQ__") ? 64 : 32;
  try {
    const identity = [...command, ...stdout.split("\n").sort()].join("\n");
    return { command, identity, vectors: { bytes, hasAvx2 }, loader: new Loader() };
  } catch {
    return "the optional package koffi cannot be loaded";
  }
}

/** The toolchain, or why there is none. `CC` names the compiler, which is otherwise `cc`. */
export function findToolchain(): Toolchain | string {
  const host = nodeProcess;
  if (!host) return "this host is not Node.js";
  return getOrCreate(found, `${host.env.CC}\0${host.env.PATH}`, () => {
    try {
      return probe(host);
    } catch (error) {
      return `no compiler can be started (${(error as Error).message})`;
    }
  });
}
