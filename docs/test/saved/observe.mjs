// Runs the programs of build.mjs in any host, with no package but @emu/poplar.
import {
  defineVertex,
  Engine,
  Executable,
  Field,
  InOut,
  SanitizerError,
  UNSIGNED_INT,
  Vector,
} from "@emu/poplar";

export const Count = defineVertex({
  name: "Count",
  fields: { left: InOut(UNSIGNED_INT), by: Field(Vector(UNSIGNED_INT)) },
  compute(v) {
    v.left[0] -= v.by[0];
  },
  cycles: (v) => 10 + v.left[0],
});

function findingsOf(engine, program) {
  try {
    engine.run(program);
    return [];
  } catch (error) {
    if (error instanceof SanitizerError) return error.findings;
    throw error;
  }
}

function runAll(executable, options) {
  const engine = new Engine(executable, options);
  const read = (name) => Array.from(engine.readTensor(name), String).join(" ");
  const out = new Array(4).fill(0);
  let printed = "";
  engine.setPrintTensorStream({ write: (text) => (printed += text) });
  engine.connectStream("in", [10, 20, 30, 40]);
  engine.connectStream("out", out);
  engine.connectHostFunction("negate", ([input], [output]) => output.set(input.map((value) => -value)));
  engine.writeTensor("turns", [3]);
  engine.run(0);
  engine.run(1);
  const values = {
    ...Object.fromEntries(["negated", "tally", "nearest", "stochastic"].map((name) => [name, read(name)])),
    row: engine.copyFromRemoteBuffer("rows", 1).join(" "),
    out: out.join(" "),
    printed,
  };
  const result = { values, cycles: read("cycles"), profile: engine.getProfile() };
  engine.dispose();
  return result;
}

export function observe(executable) {
  const findings = [1, 2, 3, 4].flatMap((program) => {
    const engine = new Engine(executable, { check: true, floatingPointChecks: program === 1 });
    engine.connectStream("in", [0, 0, 0, 0]);
    engine.connectStream("out", [0, 0, 0, 0]);
    engine.connectHostFunction("negate", () => {});
    engine.setPrintTensorStream({ write() {} });
    engine.writeTensor("turns", [1]);
    engine.run(0);
    return findingsOf(engine, program);
  });
  const runs = [{ threads: 1 }, { threads: 2 }, { check: true }].map((options) =>
    runAll(executable, options),
  );
  return { runs, findings };
}

export const open = (bytes) => Executable.deserialize(bytes, { codelets: [Count] });
