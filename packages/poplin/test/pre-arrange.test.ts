import { FLOAT, HALF } from "@emu/poplar";
import { Harness, thrownBy } from "@emu/testing";
import { expect, test } from "vitest";
import {
  createMatMulGroupedInputRHS,
  createMatMulInputRHS,
  preArrangeMatMulGroupedInputRHS,
  preArrangeMatMulInputRHS,
} from "../src/index.js";
import { integers } from "./support.js";

test.each([
  [[], preArrangeMatMulInputRHS, createMatMulInputRHS],
  [[3], preArrangeMatMulGroupedInputRHS, createMatMulGroupedInputRHS],
])(
  "a pre-arranged operand in groups %j keeps its values, and lies as a created one",
  (groups, arrange, create) => {
    const h = new Harness(16);
    const { graph, prog } = h;
    const [aShape, bShape] = [
      [...groups, 8, 24],
      [...groups, 24, 40],
    ];
    const values = integers(1, bShape);
    const b = h.awkwardInput(HALF, bShape, values, 2);
    const arranged = [arrange(graph, aShape, b, prog), arrange(graph, aShape, b, prog, FLOAT, "b")];
    expect(h.run(arranged).outputs).toEqual([values, values]);
    const shares = (t: typeof b) =>
      graph
        .getTileMapping(t)
        .filter((each) => each.length > 0)
        .map((each) => JSON.stringify(each))
        .sort();
    expect(shares(arranged[1])).toEqual(shares(create(graph, HALF, FLOAT, aShape, bShape)));
    expect(thrownBy(() => arrange(graph, bShape, b, prog)).code).toBe("shape-mismatch");
  },
);
