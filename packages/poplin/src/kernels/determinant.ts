import { Field, FLOAT, INT, InOut, Output, Vector, type VertexType } from "@emu/poplar";
import { ceilDiv, NUM_WORKERS } from "@emu/poplar/internal";
import {
  cachedKernel,
  f32,
  f32x4,
  forLanes,
  forRange,
  type I32,
  i32,
  mutable,
  type Pointer,
  when,
} from "@emu/poplar/internal/kernel";

const LANES = 4;
const FIXED_CYCLES = 100;
/** Finding the pivot, swapping and dividing, for each pair of a row and a column. */
const ROW_CYCLES = 20;

/** Gaussian elimination with partial pivoting, in place. Stores the product of the pivots. */
function emitDeterminant(matrix: Pointer, n: I32, out: Pointer): void {
  const determinant = mutable(f32.const(1));
  forRange(0, n, 1, (k) => {
    // Columns before k are finished with, so a row starts at column k.
    const row = (i: I32): Pointer => matrix.plus(i32.add(i32.mul(i, n), k));
    const width = i32.sub(n, k);
    const best = mutable(k);
    forRange(i32.add(k, 1), n, 1, (i) => {
      const size = f32.abs(row(i).load("f32"));
      when(i32.or(f32.gt(size, f32.abs(row(best).load("f32"))), f32.ne(size, size)), () => best.set(i));
    });
    const top = row(k);
    when(i32.ne(best, k), () => {
      const other = row(best);
      forLanes(width, LANES, (j, count) => {
        const [a, b] = [top.plus(j), other.plus(j)];
        const saved = a.loadLanes(count);
        a.storeLanes(b.loadLanes(count), count);
        b.storeLanes(saved, count);
      });
      determinant.set(f32.neg(determinant));
    });
    const pivot = top.load("f32");
    determinant.set(f32.mul(determinant, pivot));
    when(f32.ne(pivot, 0), () =>
      forRange(i32.add(k, 1), n, 1, (i) => {
        const below = row(i);
        const factor = f32x4.splat(f32.div(below.load("f32"), pivot));
        forLanes(width, LANES, (j, count) => {
          const target = below.plus(j);
          target.storeLanes(
            f32x4.sub(target.loadLanes(count), f32x4.mul(factor, top.plus(j).loadLanes(count))),
            count,
          );
        });
      }),
    );
  });
  out.store("f32", determinant);
}

export function determinantKernel(): VertexType {
  return cachedKernel("determinant", () => ({
    name: "poplin::Determinant<float>",
    fields: { matrices: InOut(Vector(FLOAT)), out: Output(Vector(FLOAT)), size: Field(INT) },
    emit({ matrices, out, size: { int: n } }) {
      forRange(0, out.length, 1, (m) =>
        emitDeterminant(matrices.plus(i32.mul(m, i32.mul(n, n))), n, out.plus(m)),
      );
    },
    // A worker takes a matrix, and does two of the n³/3 multiply-subtracts every three worker cycles.
    cycles: ({ out, size }) =>
      FIXED_CYCLES +
      NUM_WORKERS * ceilDiv(out.length, NUM_WORKERS) * Math.ceil(size ** 3 / 2 + ROW_CYCLES * size ** 2),
    flops: ({ out, size }) => out.length * Math.ceil((2 * size ** 3) / 3),
  }));
}
