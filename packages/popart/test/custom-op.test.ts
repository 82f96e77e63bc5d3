import { FLOAT, type Sequence } from "@emu/poplar";
import { expr, mapInPlace } from "@emu/popops";
import { thrownBy } from "@emu/testing";
import { afterAll, expect, test, vi } from "vitest";
import { attr, Builder, Literal, Opx, registerOpx } from "../src/index.js";
import { floats, ints, numbers, open, runOp, subgraph } from "./run-op.js";

// Test files share their modules, and the last tests here replace built-in operators for good.
afterAll(() => void vi.resetModules());

const opid = (type: string, version = 1) => ({ domain: "com.acme", type, version });
const run = (type: string, attributes = {}, options = {}) =>
  numbers(runOp(type, [floats([2], [1, 2])], attributes, { domain: "com.acme", ...options })[0]);

/** Overwrites its input without saying so. */
function scaleOpx(fallback: number) {
  return class extends Opx {
    grow(prog: Sequence): void {
      this.verifyOp("Scale");
      const x = this.getInTensor(0);
      mapInPlace(
        this.graph(),
        expr.Mul(expr._1, expr.Const(this.getOp().getAttribute("by", fallback))),
        [x],
        prog,
        this.debugContext(),
      );
      this.setOutTensor(0, x);
    }
  };
}
registerOpx(opid("Scale"), scaleOpx(2));
registerOpx(opid("Scale", 3), scaleOpx(3), { inputs: 1, attributes: { by: attr.float() } });
registerOpx(opid("Misnamed"), scaleOpx(2));
registerOpx(
  opid("Idle"),
  class extends Opx {
    grow(): void {}
  },
);
registerOpx(
  opid("Broken"),
  class extends Opx {
    grow(): void {
      throw new TypeError("oops");
    }
  },
);

test("gets its attributes, and the newest version that the model imports", () => {
  expect([
    run("Scale"),
    run("Scale", { by: 0.5 }),
    run("Scale", {}, { opset: 2 }),
    run("Scale", {}, { opset: 4 }),
  ]).toEqual([
    [2, 4],
    [0.5, 1],
    [2, 4],
    [3, 6],
  ]);
});

test("cannot spoil a weight, or an input that has another reader", () => {
  expect(run("Scale", {}, { constants: [0] })).toEqual([2, 4]);
  const b = new Builder();
  const x = b.addInputTensor("FLOAT", [2], "x");
  const y = b.aiOnnx.add([b.customOp(opid("Scale"), [b.aiOnnx.identity([x])])[0], x]);
  b.addOutputTensor(y);
  expect(numbers(open(b).run({ x: floats([2], [1, 2]) })[y])).toEqual([3, 6]);
});

test("can compute a shape from constants", () => {
  const b = new Builder();
  const [sizes] = b.customOp(opid("Scale"), [
    b.addInitializedInputTensor({ type: "int32", data: [1, 2], dims: [2] }),
  ]);
  expect(b.getTensorShape(b.aiOnnx.constantofshape([sizes]))).toEqual([2, 4]);
});

/** Registers an operator, and runs it on [1, 2]. */
function runNew(type: string, grow: (opx: Opx, prog: Sequence) => void) {
  registerOpx(
    opid(type),
    class extends Opx {
      grow(prog: Sequence): void {
        grow(this, prog);
      }
    },
  );
  return run(type);
}

test("is analysed on the session's own tiles", () => {
  const onEachTile = runNew("OnEachTile", (opx) => {
    const tiles = opx.graph().getTarget().getNumTiles();
    const sevens = opx.graph().addConstant(FLOAT, [tiles], 7);
    opx.graph().setTileMapping(sevens, 3);
    opx.setOutTensor(0, sevens);
  });
  expect(onEachTile).toEqual([7, 7, 7, 7]);
});

test("may ask for an input as its expression is built, or as another input is laid out", () => {
  registerOpx(
    opid("Late"),
    class extends Opx {
      grow(): void {
        const x = this.getInTensor(0, (debug) => this.graph().clone(this.getInTensor(1), debug));
        this.setOutExpr(0, ([value]) => expr.Mul(value, this.getInValue(2).numbers()[0]), [x]);
      }
    },
  );
  const [y] = runOp("Late", [floats([2], [1, 2]), floats([2]), floats([], [5])], {}, { domain: "com.acme" });
  expect(numbers(y)).toEqual([5, 10]);
});

test("gives the constant that it makes in the model's graph", () => {
  let grown = 0;
  const counted = runNew("Mapped", (opx) => {
    opx.getInTensor(0);
    opx.setOutConstant(0, Literal.of("float32", [], [grown++ % 2]));
  });
  expect(counted).toEqual([1]);
});

test("must make the same shapes each time that it is grown", () => {
  let length = 1;
  const fickle = () => runNew("Fickle", (opx) => opx.setOutTensor(0, opx.addVariable("float32", [length++])));
  expect(thrownBy(fickle)).toMatchObject({
    code: "operator-failed",
    message: expect.stringMatching(/Fickle.*float32\[2\], after making it float32\[1\]/),
  });
});

test("can grow a subgraph that its inputs give a shape", () => {
  class Wrapper extends Opx {
    grow(): void {
      const [output] = this.devicex.inlineGraph(this.attrs.body, this.devicex.inputs);
      this.devicex.setOutput(0, output);
    }
  }
  registerOpx(opid("Wrapper"), Wrapper);
  const b = new Builder();
  const x = b.addInputTensor("FLOAT", [2], "x");
  const body = subgraph(b, 2, (s, [p, shape]) => [
    s.aiOnnx.reshape([s.aiOnnx.add([s.aiOnnx.neg([p]), x]), shape]),
  ]);
  const [y] = b.customOp(
    opid("Wrapper"),
    [b.aiOnnx.mul([x, x]), b.addInitializedInputTensor(ints(2, 1))],
    1,
    { body },
  );
  b.addOutputTensor(y);
  const result = open(b).run({ x: floats([2], [2, 3]) })[y];
  expect([result.dims, numbers(result)]).toEqual([
    [2, 1],
    [-2, -6],
  ]);
});

test.each<[string, () => unknown]>([
  ["wrong-op", () => run("Misnamed")],
  ["output-not-set", () => run("Idle")],
  ["operator-failed", () => run("Broken")],
  ["unsupported-operator", () => run("Absent")],
  ["invalid-attribute", () => run("Scale", { bye: 1 }, { opset: 3 })],
  ["duplicate-handle", () => registerOpx(opid("Scale"), scaleOpx(1))],
  ["invalid-argument", () => registerOpx(opid("Other"), class {} as never)],
])("fails with %s", (code, action) => {
  expect(thrownBy(action).code).toBe(code);
});

test("a user's operator takes the place of ours of the same version", () => {
  registerOpx(
    { domain: "com.microsoft", type: "Gelu", version: 1 },
    class extends Opx {
      grow(): void {
        this.setOutTensor(0, this.getInTensor(0).reverse(0));
      }
    },
  );
  expect(run("Gelu", {}, { domain: "com.microsoft" })).toEqual([2, 1]);
});

test("a user's operator takes the place of a built-in one, even of a later version", () => {
  const opid = { domain: "ai.onnx", type: "NonZero", version: 1 };
  registerOpx(
    opid,
    class extends Opx {
      grow() {
        this.setOutTensor(0, this.getInTensor(0).reverse(0));
      }
    },
  );
  const b = new Builder();
  b.addOutputTensor(b.customOp(opid, [b.addInputTensor("FLOAT", [2], "x")])[0]);
  expect(Object.values(open(b).run({ x: floats([2], [1, 2]) })).map(numbers)).toEqual([[2, 1]]);
});
