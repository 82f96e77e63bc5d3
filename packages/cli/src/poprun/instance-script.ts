/** The shell script that stands around each instance, since mpirun gives them all one command line and environment. */
import type { PoprunOptions } from "./options.js";
import { quoted } from "./shell-words.js";

/** How an instance failed: with a status, or by ending well before it joined the others, who wait for it. */
export type Failure = number | "unjoined";

const REPORT = "emu-poprun-failed:";

/** Splits a line of an instance into the program's own text and the script's report, if there is one. */
export function readReport(line: string): { text: string; failure: Failure } | undefined {
  const [, text, what] = new RegExp(`^(.*)${REPORT}(\\d+|unjoined)\\n$`, "s").exec(line) ?? [];
  return what ? { text, failure: what === "unjoined" ? what : Number(what) } : undefined;
}

/**
 * The command that runs `words` as one instance. It must lead a process group, which it kills if its parent or one of
 * `watched` goes. Each word is quoted once more, since mpirun acts on a `:` or an `--mca` even among a program's arguments.
 */
export function instanceCommand(
  words: readonly string[],
  options: PoprunOptions,
  watched: readonly number[],
): string[] {
  const { numReplicas, numInstances, ipusPerReplica } = options;
  const local = numReplicas / numInstances;
  const [index, localIndex] =
    numInstances > 1 ? ["$OMPI_COMM_WORLD_RANK", "$OMPI_COMM_WORLD_LOCAL_RANK"] : ["0", "0"];
  const variables = {
    NUM_TOTAL_REPLICAS: numReplicas,
    NUM_LOCAL_REPLICAS: local,
    NUM_IPUS_PER_REPLICA: ipusPerReplica,
    REPLICA_INDEX_OFFSET: `$((${index} * ${local}))`,
    LOCAL_INSTANCE_INDEX: localIndex,
    UNIFORM_REPLICAS_PER_INSTANCE: 1,
  };
  const isAlive = ["$$", "$PPID", ...watched].map((pid) => `kill -0 ${pid}`).join(" && ");
  const script = [
    `export ${Object.entries(variables)
      .map(([name, value]) => `POPDIST_${name}=${value}`)
      .join(" ")}`,
    `(PATH=$PATH:/usr/bin:/bin; trap 'kill $!; wait; exit' USR1; while ${isAlive}; do sleep 1 & wait $! || exit; done; kill -s KILL -- -$$) >/dev/null 2>&1 & watcher=$!`,
    // A lone instance has until poprun's deadline to act on a signal.
    ...(numInstances > 1 ? [] : ["trap : INT TERM HUP"]),
    // The shell's own word of a signal would only repeat the report.
    "exec 3>&2 2>/dev/null",
    `(eval "exec $*" 2>&3 3>&-)`,
    "status=$? what=$?",
    "kill -s USR1 $watcher",
    "wait $watcher",
    // The other half of this is in popdist's `init`.
    `if [ $status = 0 ] && cd "\${EMU_POPRUN_FOLDER:-/dev/null}" && [ ! -e joined.${index} ]; then true >ended.${index}; set -- joined.*; [ -e "$1" ] && status=1 what=unjoined; fi`,
    `[ $status = 0 ] || echo ${REPORT}$what >&3`,
    "exit $status",
  ];
  return ["/bin/sh", "-c", script.join("; "), "poprun", ...words.map(quoted)];
}
