import { chmodSync, readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Lines } from "../../src/poprun/lines.js";
import { quoted, wordList } from "../../src/poprun/shell-words.js";
import { emu, folderOf } from "../emu.js";
import { isRunning, layout, needMpi, poprun, programPath, startPoprun } from "./poprun.js";

const FAILING = programPath("failing");
const lastLine = (text) => text.trimEnd().split("\n").at(-1);
const expectGone = (pids) =>
  expect.poll(() => pids.map(Number).filter(isRunning), { timeout: 5000 }).toEqual([]);

describe.for([1, 2])("with %i instances", (instances) => {
  const test_ = (name, body) =>
    test(name, ({ skip }) => {
      if (instances > 1) needMpi(skip);
      return body();
    });
  const each = (value) => Array.from({ length: instances }, (_, i) => value(i));

  test_("any program gets the variables, and PopRun's options are accepted", async () => {
    const script = `echo $POPDIST_NUM_TOTAL_REPLICAS $POPDIST_NUM_LOCAL_REPLICAS $POPDIST_NUM_IPUS_PER_REPLICA \
      $POPDIST_REPLICA_INDEX_OFFSET $POPDIST_LOCAL_INSTANCE_INDEX $POPDIST_UNIFORM_REPLICAS_PER_INSTANCE "$A" $EMU_CACHE_DIR; echo "$PATH"`;
    const { status, stderr, linesOf } = await poprun([
      ...layout(6, instances),
      ...[
        "--ipus-per-replica=2",
        "-H",
        "localhost",
        "--vipu-partition",
        "p",
        "--vipu-server-port=1",
        "--numa-aware",
        "1",
      ],
      ...["--mpi-global-args", "--tag-output --allow-run-as-root", "--mpi-local-args=-x 'A=b c'"],
      ...[
        "--executable-cache-path",
        "/nowhere",
        "--offline-mode=yes",
        "--print-topology",
        "sh",
        "-c",
        script,
      ],
    ]);
    const local = 6 / instances;
    expect(each(linesOf)).toEqual(
      each((i) => [`6 ${local} 2 ${i * local} ${i} 1 b c /nowhere`, process.env.PATH]),
    );
    expect(stderr).toContain(
      `instance 0 on localhost: replicas 0 to ${local - 1}, IPUs 0 to ${2 * local - 1}\n`,
    );
    expect(status).toBe(0);
  });

  test_("a script gets its arguments untouched, and its lines stay whole", async () => {
    const args = [
      ":",
      "a b",
      "",
      "'",
      '"x"',
      "$HOME",
      "*",
      "\\",
      "é\n",
      "--mca",
      "x",
      "--",
      "--help",
      "-V",
      "--num-replicas",
      "-n",
    ];
    const path = folderOf({
      "a b.mjs":
        'console.log(JSON.stringify(process.argv.slice(2))); console.log("é€".repeat(9000)); console.log(1); process.stderr.write("end")',
    });
    const { status, stderr, linesOf } = await poprun([...layout(2, instances), "a b.mjs", ...args], {
      cwd: path(),
    });
    expect(each(linesOf)).toEqual(each(() => [JSON.stringify(args), "é€".repeat(9000), "1"]));
    expect(stderr.split("\n").sort()).toEqual(["", ...each((i) => `[1,${i}]<stderr>:end`)]);
    expect(status).toBe(0);
  });

  test_(
    "instance 0 reads stdin, and the exit status is the failing instance's, even if it is hidden",
    async () => {
      const script = `if [ $POPDIST_LOCAL_INSTANCE_INDEX = 0 ]; then read line; echo $line; else echo hidden; sleep 1; fi
      [ $POPDIST_LOCAL_INSTANCE_INDEX != ${instances - 1} ] || exit 42`;
      const job = startPoprun([
        ...layout(2, instances),
        "--only-output-from-instance",
        "0",
        "--tag-output=no",
        "sh",
        "-c",
        script,
      ]);
      job.child.stdin.end("heard\n");
      expect(await job.ended).toMatchObject({
        status: 42,
        stdout: "heard\n",
        stderr: `error [instance-failed]: Instance ${instances - 1} failed with status 42.\n`,
      });
    },
  );

  for (const [signal, status] of [
    ["SIGINT", 130],
    ["SIGKILL", null],
  ])
    test_(`${signal} to the command's process group leaves no process`, async () => {
      const path = folderOf({});
      const job = startPoprun([...layout(2, instances), FAILING, "never"], {
        env: { ...process.env, TMPDIR: path() },
      });
      const pids = await job.firstLines(instances);
      process.kill(-job.child.pid, signal);
      expect((await job.ended).status).toBe(status);
      await expectGone(pids);
      if (signal === "SIGINT") expect(readdirSync(path())).toEqual([]);
    });
});

test("the host's collectives match one process's sums, in more instances than cores", async ({ skip }) => {
  needMpi(skip);
  const { status, stderr, linesOf } = await poprun([...layout(3, 3), programPath("host-collectives")]);
  expect({ status, stderr, lines: [0, 1, 2].flatMap(linesOf) }).toEqual({
    status: 0,
    stderr: "",
    lines: ["ok", "ok", "ok"],
  });
});

describe("the job ends when an instance", () => {
  test("is killed in mid-collective, within 10 s", async ({ skip }) => {
    needMpi(skip);
    const job = startPoprun([...layout(2, 2), FAILING, "never"]);
    const pids = await job.firstLines(2);
    const killed = performance.now();
    process.kill(Number(pids[1]), "SIGKILL");
    const { status, stderr } = await job.ended;
    expect(performance.now() - killed).toBeLessThan(10_000);
    expect(lastLine(stderr)).toMatch(/^error \[instance-failed\]: Instance 1 was ended by SIGKILL/);
    expect(status).toBe(137);
    await expectGone(pids);
  });

  test.concurrent.for([
    ["throw", 1, /^\[1,1\]<stderr>:Error: a fault of the program's.*Instance 1 failed/ms],
    ["reject", 1, /^\[1,1\]<stderr>:Error: a fault of the program's/m],
    ["exit", 7, /Instance 1 failed with status 7/],
    ["return", 1, /Instance 0 is at popdist.allReduceSum .*failing.mjs:\d+\), but instance 1 is at its end/],
    ["unjoined", 1, /nstance 1 (has )?ended/],
    ["unjoined-late", 1, /nstance 1 (has )?ended/],
  ])("ends by %s", async ([way, status, message], { skip, expect, onTestFinished }) => {
    needMpi(skip);
    const result = await startPoprun([...layout(2, 2), FAILING, way], {}, onTestFinished).ended;
    expect(result.stderr).toMatch(message);
    expect(result.status).toBe(status);
  });
});

describe("with no MPI", () => {
  const env = { PATH: "/nowhere", EMU_MPI_LIBRARY: "/nowhere/libmpi.so" };

  test("one instance runs, and two are told what to install", async () => {
    const program = [FAILING, "never"];
    const job = startPoprun([...layout(4, 1), ...program], { env });
    await job.firstLines(1);
    job.child.kill("SIGINT");
    expect(await job.ended).toMatchObject({ status: 130, stderr: "Stopped by SIGINT.\n" });
    expect(await poprun([...layout(4, 2), ...program], { env })).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^error \[no-mpi\]: .*apt-get install openmpi-bin/),
    });
  });

  test("so is an instance that finds no library", async ({ skip }) => {
    needMpi(skip);
    const { status, stderr } = await poprun([...layout(2, 2), FAILING], {
      env: { ...process.env, ...env, PATH: process.env.PATH },
    });
    expect(stderr).toMatch(/cannot be loaded.*apt-get install openmpi-bin/);
    expect(status).toBe(1);
  });
});

test("hosts reach mpirun with their shares, and one host uses shared memory alone", async () => {
  // This stands in for mpirun, and starts nothing.
  const path = folderOf({ mpirun: `#!/bin/sh\nprintf '%s\\n' "btl=$OMPI_MCA_btl" "$@" >"$0.log"` });
  chmodSync(path("mpirun"), 0o755);
  const wordsWith = async (hosts) => {
    await poprun([...layout(8, 8), "--host", hosts, FAILING], { env: { PATH: path() } });
    return readFileSync(path("mpirun.log"), "utf8").replaceAll("\n", " ");
  };
  expect(await wordsWith("a.invalid,b[08-09,12].invalid")).toMatch(
    /^btl= .*--host a.invalid:2,b08.invalid:2,b09.invalid:2,b12.invalid:2 .*-x PATH .*-n 8 /,
  );
  expect(await wordsWith("localhost,127.0.0.1")).toMatch(/^btl=self,vader (?!.*--host)/);
});

test.each([
  [[], /missing required argument 'program'/],
  [["no-such-program"], /no program "no-such-program" on PATH/],
  [[import.meta.filename], /is not executable/],
  [[...layout(3, 2), "true"], /does not divide evenly among 2 instances/],
  [[...layout(0, 1), "true"], /must be an integer from 1/],
  [["--host", "localhost,localhost", "true"], /among 2 hosts/],
  [["--host", "-oProxyCommand=x", "true"], /must be names/],
  [["--host", "localhost,", "true"], /must be names/],
  [["--only-output-from-instance", "1", "true"], /the last instance is 0/],
  [["--mpi-local-args", "-x 'A", "true"], /not closed/],
  [["--offline-mode=maybe", "true"], /yes or no/],
  [["--num-replica", "2", "true"], /unknown option/],
])("poprun %j is a wrong call", async (args, message) => {
  const { status, stderr } = await emu(["poprun", ...args]);
  expect(stderr).toMatch(/^error \[usage\]/);
  expect(stderr).toMatch(message);
  expect(status).toBe(2);
});

test("quoted words are read back", () =>
  fc.assert(
    fc.property(
      fc.array(fc.string()),
      (words) => void expect(wordList(words.map(quoted).join(" "))).toEqual(words),
    ),
    { seed: 1 },
  ));

test("lines come out whole, wherever mpirun and the pipe cut them", () => {
  const text = fc.string({ unit: fc.constantFrom(..."a [1,]<>:é€\n") });
  const sizes = fc.infiniteStream(fc.integer({ min: 1, max: 9 }));
  fc.assert(
    fc.property(fc.tuple(text, text), sizes, fc.constantFrom("", " "), (texts, size, padding) => {
      const unsent = texts.map((own) => Buffer.from(own));
      const pieces = [];
      while (unsent.some(({ length }) => length > 0)) {
        const writer = size.next().value % 2;
        const piece = unsent[writer].subarray(
          0,
          Math.min(size.next().value, unsent[writer].indexOf("\n") + 1 || 9),
        );
        unsent[writer] = unsent[writer].subarray(piece.length);
        pieces.push(Buffer.from(`[1,${writer}]<stdout>:${padding}`), piece);
      }
      const heard = [[], []];
      const lines = new Lines((writer, line) => heard[writer].push(line), padding);
      for (let rest = Buffer.concat(pieces); rest.length > 0; ) {
        const length = size.next().value;
        lines.push(rest.subarray(0, length));
        rest = rest.subarray(length);
      }
      lines.end();
      expect(heard).toEqual(texts.map((own) => own.match(/[^\n]*\n|[^\n]+/g) ?? []));
    }),
    { seed: 1, numRuns: 500 },
  );
});
