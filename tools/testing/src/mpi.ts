import { spawnSync } from "node:child_process";

/** Whether jobs of several instances can be tested here. */
export function hasMpi(): boolean {
  return ["mpirun.openmpi", "mpirun"].some((name) =>
    /Open ?(?:MPI|RTE)/.test(spawnSync(name, ["--version"], { encoding: "utf8" }).stdout ?? ""),
  );
}
