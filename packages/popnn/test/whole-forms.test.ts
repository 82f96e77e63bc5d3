/** A pooling that runs whole must give the bits of its tiles. The values are fractions, so the order of a sum shows. */
import { FLOAT, HALF, type Type } from "@emu/poplar";
import { product } from "@emu/poplar/internal";
import { Harness, hasCCompiler, randomFloats, type Way, waysOn } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { PoolingType, PoolParams, pool } from "../src/index.js";
import { axis as anyAxis } from "./inputs.js";

const axis = (longest: number, widest: number) => anyAxis(longest, widest, 2 * widest + 1);
type Axis = ReturnType<typeof axis> extends fc.Arbitrary<infer T> ? T : never;

function check(tiles: number, kind: PoolingType, type: Type, planes: number[], axes: Axis[], ways: Way[]) {
  const of = (key: keyof Axis) => axes.map((each) => each[key]);
  const [batch, channels] = planes;
  const window = [of("length"), of("size"), of("stride"), of("lower"), of("upper")] as const;
  const params = new PoolParams(kind, ...window, channels, batch, type, of("dilation"));
  const h = new Harness(tiles);
  const shape = [...planes, ...of("length")];
  const values = Array.from(randomFloats(1, product(shape)));
  // The kernel takes several channels at once only if they lie together.
  const input =
    batch > 1
      ? h.awkwardInput(type, shape, values, channels)
      : h.input(type, [batch, ...of("length"), channels], values).dimRoll(shape.length - 1, 1);
  expect(h.run([pool(h.graph, params, input, h.prog)], {}, ways).wholeForms).toBeGreaterThan(0);
}

test("any window", () => {
  const property = fc.property(
    fc.constantFrom(1, 4, 64, 1472),
    fc.constantFrom(...Object.values(PoolingType)),
    fc.constantFrom(FLOAT, FLOAT, HALF),
    fc.tuple(fc.constantFrom(1, 2), fc.constantFrom(1, 3, 8, 21)),
    fc.oneof(
      fc.tuple(axis(200, 40)),
      fc.tuple(axis(16, 4), axis(24, 7)),
      fc.tuple(axis(6, 2), axis(6, 2), axis(9, 3)),
    ),
    (...args) => check(...args, []),
  );
  fc.assert(property, { seed: 1, numRuns: 25 });
});

test.for(["wasm", "native"] as const)(
  "a plane that is cut into bands, on the backend %s",
  (backend, { skip }) => {
    skip(backend === "native" && !hasCCompiler(), "needs cc");
    const side = { length: 261, size: 3, stride: 2, lower: 1, upper: 2, dilation: 1 };
    check(64, PoolingType.AVG, FLOAT, [2, 1], [{ ...side, lower: -1 }, side], waysOn(backend));
  },
);
