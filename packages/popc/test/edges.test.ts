import { FLOAT, QUARTER, QUARTER_METADATA, QuarterMetadata } from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import { Harness } from "@emu/testing";
import { beforeAll, expect, it } from "vitest";
import { attempt, codelet, describeWithClang, execute, onTile } from "./support.js";

const FORMATS = [
  new QuarterMetadata("F143", 0),
  new QuarterMetadata("F143", -32),
  new QuarterMetadata("F152", 31),
  new QuarterMetadata("F152", -3),
];

describeWithClang("a C++ vertex's edges", (compile) => {
  let codelets: ReturnType<typeof compile>;
  beforeAll(() => {
    codelets = compile(codelet("edges.cpp"));
  });
  const harness = () => {
    const h = new Harness();
    h.graph.addCodelets(codelets);
    return h;
  };
  /** The metadata is on another tile. */
  const quarters = ({ graph }, format, shape) => {
    const tensor = graph.addVariable(
      QUARTER,
      onTile(graph, QUARTER_METADATA, [], 2, [format.getBinary()]),
      shape,
    );
    graph.setTileMapping(tensor, 0);
    return tensor;
  };

  it("give plain pointers, and point to their vectors", () => {
    const h = harness();
    const out = onTile(h.graph, FLOAT, [4], 0);
    const fields = { in: h.input(FLOAT, [3], [1, 2, 4]), rows: h.input(FLOAT, [2, 2], [0, 0, 10, 20]), out };
    h.prog.add(execute(h.graph, "Indirect", [[0, fields]]));
    expect(h.read(out, { check: true })).toEqual([5, 14, 32, 1]);
  });

  it("leave a write to an input for the sanitizer to find", () => {
    const h = harness();
    const program = execute(h.graph, "WriteInput", [[0, { in: onTile(h.graph, FLOAT, [2], 0, [1, 2]) }]]);
    expect(attempt(h.graph, program, { check: true }).error.findings).toMatchObject([
      { code: "input-write", location: { line: 29 } },
    ]);
  });

  it.each(FORMATS)("decode every quarter as the host does, with %o", (format) => {
    const h = harness();
    const [bits, out] = [quarters(h, format, [2, 128]), onTile(h.graph, FLOAT, [256], 1)];
    h.graph.setInitialValue(bits, range(256));
    h.prog.add(execute(h.graph, "Widen", [[1, { in: bits, out }]]));
    h.prog.add(execute(h.graph, "Widen", [[1, { in: [], out: out.slice(0, 0) }]]));
    for (const check of [false, true])
      expect(h.read(out, { check })).toEqual(range(256).map((byte) => format.decode(byte)));
  });

  it.each(FORMATS)("round to quarters as the host does, with %o", (format) => {
    const h = harness();
    const exact = range(128).map((byte) => format.decode(byte));
    const between = exact
      .slice(1)
      .flatMap((value, i) => [0.25, 0.5, 0.75].map((t) => t * value + (1 - t) * exact[i]));
    const values = [...exact, ...between, exact[127] * 2, 3e38].flatMap((value) => [value, -value]);
    const [out, saturated] = range(2).map(() => quarters(h, format, [values.length]));
    h.prog.add(
      execute(h.graph, "Narrow<quarter>", [
        [0, { in: h.input(FLOAT, [values.length], values), out, saturated }],
      ]),
    );
    const expected = values.map((value) => format.encode(value));
    expect(h.run([out, saturated]).outputs).toEqual([
      expected,
      [...expected.slice(0, -4), 0x7f, 0xff, 0x7f, 0xff],
    ]);
  });
});
