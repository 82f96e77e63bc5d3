import { BOOL, Engine, type HostData, SanitizerError, type Tensor, type Type } from "@emu/poplar";
import { range, rowMajorStrides } from "@emu/poplar/internal";
import { Harness } from "@emu/testing";

/** Small whole numbers, which every type holds, with a period that no test's width shares. */
export function numbered(type: Type, length: number, first: number): number[] {
  return range(length).map((i) => ((first + i) % 101) % (type === BOOL ? 2 : 101));
}

/** Every index of `shape`, in row-major order. */
export function indicesOf(shape: readonly number[]): number[][] {
  return shape.reduce<number[][]>(
    (all, size) => all.flatMap((index) => range(size).map((i) => [...index, i])),
    [[]],
  );
}

export function offsetOf(shape: readonly number[], index: readonly number[]): number {
  return rowMajorStrides(shape).reduce((offset, stride, axis) => offset + stride * index[axis], 0);
}

/** For programs that break the rules on purpose. */
export class FaultyHarness extends Harness {
  readonly #inputs: HostData[] = [];

  override feed(tensor: Tensor, values: HostData): Tensor {
    this.graph.createHostWrite(`in ${this.#inputs.push(values) - 1}`, tensor);
    return tensor;
  }

  /** What an unchecked run leaves in `tensors`, and the codes that a checked one finds. */
  observe(tensors: readonly Tensor[]): { outputs: number[][]; findings: string[] } {
    for (const [i, tensor] of tensors.entries()) this.graph.createHostRead(`out ${i}`, tensor);
    const run = (check: boolean) => {
      const engine = new Engine(this.graph, this.prog, { check });
      for (const [i, values] of this.#inputs.entries()) engine.writeTensor(`in ${i}`, values);
      engine.run();
      return tensors.map((_, i) => Array.from(engine.readTensor(`out ${i}`) as ArrayLike<number>, Number));
    };
    const outputs = run(false);
    try {
      run(true);
      return { outputs, findings: [] };
    } catch (error) {
      if (!(error instanceof SanitizerError)) throw error;
      return { outputs, findings: [...new Set(error.findings.map(({ code }) => code))] };
    }
  }
}
