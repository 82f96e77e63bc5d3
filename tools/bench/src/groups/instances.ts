import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { REPOSITORY } from "@emu/testing";
import type { Group, Side } from "../benchmark.js";
import type { Reply } from "../training-instance.js";

/** The job lasts as long as the side is open, so only its steps are timed. */
const jobOf = (label: string, instances: number): Side<undefined> => ({
  label,
  async open(_, threads) {
    const emu = join(REPOSITORY, "packages", "cli", "bin", "emu.js");
    const program = join(import.meta.dirname, "..", "training-instance.js");
    const flags = ["--num-replicas=2", `--num-instances=${instances}`, "--tag-output=no"];
    const job = spawn(process.execPath, [emu, "poprun", ...flags, program, String(threads)]);
    const closed = once(job, "close");
    const replies = createInterface(job.stdout)[Symbol.asyncIterator]();
    let errors = "";
    job.stderr.on("data", (text) => (errors += text));
    // A job that has ended says why on stderr.
    job.stdin.on("error", () => {});
    let reply: Reply | undefined;
    return {
      async run() {
        job.stdin.write("step\n");
        const { done, value } = await replies.next();
        if (done) throw new Error(await closed.then(() => errors));
        reply = JSON.parse(value) as Reply;
        return { losses: { type: "float32", data: Float32Array.from(reply.losses), dims: [2] } };
      },
      isTiered: true,
      isCompiling: () => reply?.isCompiling ?? false,
      dispose() {
        job.stdin.end();
        return closed;
      },
    };
  },
});

export const instances: Group = {
  name: "instances",
  title: "Two replicas of a ResNet-8 at batch 32 under `emu poprun`: a step of SGD",
  threads: [1],
  cold: false,
  benchmarks: [
    {
      name: "resnet8-replicas",
      prepare: async () => undefined,
      sides: [jobOf("two instances", 2), jobOf("one instance", 1)],
      tolerance: { absolute: 0 },
    },
  ],
};
