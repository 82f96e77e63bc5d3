/** The command line and the settings that Open MPI's `mpirun` is given. */
import { spawnSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { basename, join } from "node:path";
import { PoplarError } from "@emu/poplar";
import { findOnPath } from "./find-program.js";
import type { PoprunOptions } from "./options.js";

export interface Launch {
  readonly command: readonly string[];
  readonly env: NodeJS.ProcessEnv;
  /** What follows each of mpirun's tags. With no mpirun, there is none. */
  readonly padding?: string;
}

/** Settings go by the environment, where the user's own win. */
function settingsFor(isVersion5: boolean, isOneHost: boolean, folder: string): NodeJS.ProcessEnv {
  const anywhere = {
    OMPI_ALLOW_RUN_AS_ROOT: "1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: "1",
    OMPI_MCA_mpi_yield_when_idle: "1",
    // Containers often forbid one process to read another's memory.
    ...(isVersion5 ? { OMPI_MCA_smsc: "^cma" } : { OMPI_MCA_btl_vader_single_copy_mechanism: "none" }),
  };
  if (!isOneHost) return anywhere;
  // One host needs no network and no ssh.
  const here = isVersion5
    ? { OMPI_MCA_btl: "self,sm", PRTE_MCA_prte_tmpdir_base: folder }
    : {
        OMPI_MCA_btl: "self,vader",
        OMPI_MCA_plm: "isolated",
        OMPI_MCA_oob_tcp_if_include: "127.0.0.0/8",
        OMPI_MCA_orte_tmpdir_base: folder,
      };
  return { ...anywhere, OMPI_MCA_pml: "ob1", ...here };
}

/** What instances on other hosts get of this environment. */
const EXPORTED =
  /^(?:(?:EMU|POPLAR|POPART|POPDIST)_\w+|PATH|LD_LIBRARY_PATH|PYTHONPATH|NODE_DISABLE_COLORS)$/;

/** The library must be that of the same Open MPI, which the loader may not know of. */
function libraryBeside(mpirun: string): string | undefined {
  return ["lib/libmpi.so.40", "lib64/libmpi.so.40", "lib/libmpi.40.dylib"]
    .map((path) => join(realpathSync(mpirun), "..", "..", path))
    .find(existsSync);
}

/** Starts `instance` once for each instance, on `hosts` or else here. `folder` is for the job's temporary files. */
export function throughMpirun(
  instance: Launch,
  options: PoprunOptions,
  hosts: readonly string[] | undefined,
  folder: string,
): Launch {
  const { numInstances, mpiGlobalArgs = [], mpiLocalArgs = [] } = options;
  // On Debian, plain `mpirun` may be another MPI's.
  const mpirun = findOnPath("mpirun.openmpi", "mpirun");
  if (!mpirun)
    throw new PoplarError(
      "no-mpi",
      "Several instances or hosts need Open MPI, and there is no mpirun on PATH. Install it (on Debian and Ubuntu: " +
        "apt-get install openmpi-bin), or use --num-instances 1, which runs any number of replicas without MPI.",
    );
  const version = spawnSync(mpirun, ["--version"], { encoding: "utf8" }).stdout;
  const isVersion5 = Number(/\) (\d+)\./.exec(version)?.[1]) >= 5;
  const env = {
    ...settingsFor(isVersion5, !hosts, folder),
    EMU_MPI_LIBRARY: libraryBeside(mpirun),
    ...instance.env,
  };
  const given = [...mpiGlobalArgs, ...mpiLocalArgs].map((word) => word.replace(/^--?/, "--"));
  const unlessGiven = (...words: string[]): string[] => (given.includes(words[0]) ? [] : words);
  const exported = Object.entries(env).filter(([name, value]) => value !== undefined && EXPORTED.test(name));
  const placement = hosts
    ? [
        ...["--host", hosts.map((host) => `${host}:${numInstances / hosts.length}`).join(",")],
        ...unlessGiven("--map-by", "slot"),
        ...exported.flatMap(([name]) => ["-x", name]),
      ]
    : unlessGiven("--oversubscribe");
  const command = [
    // Given a path, mpirun would put its own folder first on each instance's PATH.
    basename(mpirun),
    ...unlessGiven("--tag-output"),
    // An instance that is bound to one core would have its threads share that core.
    ...unlessGiven("--bind-to", "none"),
    ...mpiGlobalArgs,
    ...placement,
    ...["-n", String(numInstances)],
    ...mpiLocalArgs,
    ...instance.command,
  ];
  return { command, env, padding: isVersion5 ? " " : "" };
}

/** The variables that `-x NAME=VALUE` sets, for an instance that starts without mpirun. */
export function variablesOf({ mpiGlobalArgs = [], mpiLocalArgs = [] }: PoprunOptions): NodeJS.ProcessEnv {
  const words = [...mpiGlobalArgs, ...mpiLocalArgs];
  const pairs = words.map((word, i) => (words[i - 1] === "-x" ? /^([^=]+)=(.*)$/s.exec(word) : null));
  return Object.fromEntries(pairs.flatMap((pair) => (pair ? [pair.slice(1)] : [])));
}
