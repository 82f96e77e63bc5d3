import type { Benchmark, Group } from "../benchmark.js";
import { emu, generated, type Problem, squareMatMul, trained } from "../models.js";

function checked(name: string, prepare: () => Promise<Problem>): Benchmark<Problem> {
  return {
    name,
    prepare,
    sides: [emu("checked", { check: true }), emu("unchecked")],
    tolerance: { absolute: 0 },
  };
}

export const sanitizer: Group = {
  name: "sanitizer",
  title: "Checked against unchecked runs",
  threads: [1],
  cold: true,
  benchmarks: [
    checked("checked-matmul", () => generated(squareMatMul(1056))),
    checked("checked-mnist", () => trained("mnist")),
  ],
};
