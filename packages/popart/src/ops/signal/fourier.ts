/** Fourier transforms as matrix products, which is the work that an IPU does best. */
import { concat, type Sequence, type Tensor } from "@emu/poplar";
import { checkShape } from "@emu/poplar/internal";
import { matMul } from "@emu/poplin";
import { expr, map, pad } from "@emu/popops";
import type { Opx } from "../../opx/opx.js";

const { _1, _2, _3, _4, Add, Mul, Sub } = expr;

/** Up to this length, a transform is one product with a table. */
const MAX_DIRECT = 256;

/** The largest factor of `n` that is at most its square root and `MAX_DIRECT`. */
function factorOf(n: number): number {
  let factor = Math.min(MAX_DIRECT, Math.floor(Math.sqrt(n)));
  while (n % factor !== 0) factor--;
  return factor;
}

/** Transforms the rows of float tensors. The last dimension is 1 for real numbers, and 2 for complex ones. */
export class Fourier {
  constructor(
    private readonly opx: Opx<unknown>,
    private readonly prog: Sequence,
  ) {}

  /** The first `bins` of Σ x[j]·e^(sign·2πi·jk/n): [rows, n, 1 or 2] gives [rows, bins, 2]. */
  transform(x: Tensor, sign: number, bins = x.dim(1)): Tensor {
    const n = x.dim(1);
    if (n <= MAX_DIRECT) return this.direct(x, sign, bins);
    const factor = factorOf(n);
    return (factor > 1 ? this.cooleyTukey(x, sign, factor) : this.bluestein(x, sign)).slice(0, bins, 1);
  }

  /** `x` cut or padded with zeros to `length` along its rows. */
  resize(x: Tensor, length: number): Tensor {
    return pad(this.opx.graph(), x, 0, length - x.dim(1), 1);
  }

  /** A constant [rows, columns, 2] of e^(2πi·turns). */
  private table(rows: number, columns: number, turns: (row: number, column: number) => number): Tensor {
    const shape = checkShape("A Fourier transform", [rows, columns, 2]);
    const values = new Float32Array(rows * columns * 2);
    for (let i = 0; i < rows * columns; i++) {
      const angle = 2 * Math.PI * turns(Math.floor(i / columns), i % columns);
      values[2 * i] = Math.cos(angle);
      values[2 * i + 1] = Math.sin(angle);
    }
    return this.opx.getConst("float32", shape, values);
  }

  private direct(x: Tensor, sign: number, bins: number): Tensor {
    const [rows, n, parts] = x.shape();
    // An imaginary part is a quarter turn ahead of a real one.
    const table = this.table(
      n * parts,
      bins,
      (row, k) => (sign * ((Math.floor(row / parts) * k) % n)) / n + (row % parts) / 4,
    );
    const flat = matMul(
      this.opx.graph(),
      x.flatten(1, 3),
      table.flatten(1, 3),
      this.prog,
      this.opx.debugContext(),
    );
    return flat.reshape([rows, bins, 2]);
  }

  /** The product of `a` and the complex `b`, which broadcast. */
  private multiply(a: Tensor, b: Tensor): Tensor {
    const part = (t: Tensor, i: number): Tensor => t.slice(i, i + 1, t.rank() - 1);
    const compute = (e: expr.Expr, operands: Tensor[]): Tensor =>
      map(this.opx.graph(), e, operands, this.prog, this.opx.debugContext());
    if (a.dim(a.rank() - 1) === 1) return compute(Mul(_1, _2), [a, b]);
    const parts = [part(a, 0), part(a, 1), part(b, 0), part(b, 1)];
    const [real, imaginary] = [Sub(Mul(_1, _3), Mul(_2, _4)), Add(Mul(_1, _4), Mul(_2, _3))];
    return concat(compute(real, parts), compute(imaginary, parts), a.rank() - 1);
  }

  /** Sees a row as an a × b matrix: transforms its columns, twiddles, and transforms its rows. */
  private cooleyTukey(x: Tensor, sign: number, a: number): Tensor {
    const [rows, n, parts] = x.shape();
    const b = n / a;
    const swap = (t: Tensor, shape: number[]): Tensor => t.reshape(shape).dimShuffle([0, 2, 1, 3]);
    const columns = this.transform(swap(x, [rows, a, b, parts]).flatten(0, 2), sign);
    const twiddled = this.multiply(
      columns.reshape([rows, b, a, 2]),
      this.table(b, a, (j, k) => (sign * j * k) / n),
    );
    const spectrum = this.transform(swap(twiddled, [rows, b, a, 2]).flatten(0, 2), sign);
    return swap(spectrum, [rows, a, b, 2]).flatten(1, 3);
  }

  /** For a length with no small factor: as 2jk = j² + k² − (k − j)², the transform is a convolution with a chirp. */
  private bluestein(x: Tensor, sign: number): Tensor {
    const n = x.dim(1);
    const length = 2 ** Math.ceil(Math.log2(2 * n));
    const turns = (j: number): number => (sign * ((j * j) % (2 * n))) / (2 * n);
    const chirp = this.table(1, n, (_, j) => turns(j));
    const filter = this.transform(
      this.table(1, length, (_, j) => -turns(Math.min(j, length - j))),
      -1,
    );
    const spectrum = this.transform(this.resize(this.multiply(x, chirp), length), -1);
    const convolved = this.multiply(this.transform(this.multiply(spectrum, filter), 1, n), chirp);
    return map(this.opx.graph(), Mul(_1, 1 / length), [convolved], this.prog, this.opx.debugContext());
  }
}
