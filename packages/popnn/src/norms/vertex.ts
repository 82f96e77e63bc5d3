import { Field, FLOAT, Input, Output, type Type, Vector, type VertexType } from "@emu/poplar";
import { cachedKernel, f32, f32x4, type Pointer, type V128 } from "@emu/poplar/internal/kernel";
import { forEachLine, LINE_FIELDS, type LineShape, lineCycles, lineForm, monoid } from "@emu/popops/internal";

/** What a parameter varies with: the position along a line, or the line. One that is absent is an empty edge. */
export type Varies = "position" | "line" | "absent";

/** Worker cycles for 64 bits: a sum, a subtraction and a sum of squares, then a subtraction and a product. */
const WHITENING_CYCLES = 1 + 2 + 1 + 2 + 2;
/** A parameter that is the same along a line stays in a register, which saves a load. */
const PARAMETER_CYCLES: Record<Varies, number> = { position: 3, line: 2, absent: 0 };

/** Normalises whole lines. The variance is that of the centred values, so a large mean costs no precision. */
export function normVertex(type: Type, gamma: Varies, beta: Varies, block: LineShape): VertexType {
  const form = lineForm(type, block);
  const name = `popnn::Normalise<${type}>`;
  return cachedKernel(`${name} ${gamma} ${beta} ${form.key}`, () => ({
    name,
    fields: {
      in: Input(Vector(type)),
      gamma: Input(Vector(type)),
      beta: Input(Vector(type)),
      out: Output(Vector(type)),
      mean: Output(Vector(FLOAT)),
      invStdDev: Output(Vector(FLOAT)),
      epsilon: Field(FLOAT),
      ...LINE_FIELDS,
    },
    emit(v) {
      const sum = monoid("add", FLOAT);
      const count = f32x4.splat(f32.convert_i32_u(v.length.int));
      forEachLine(form, v, (line) => {
        const mean = f32x4.div(
          line.fold(sum, 4, (vector) => vector.load(v.in)),
          count,
        );
        const squares = line.fold(sum, 4, (vector) => {
          const centred = f32x4.sub(vector.load(v.in), mean);
          return f32x4.mul(centred, centred);
        });
        const invStdDev = f32x4.div(1, f32x4.sqrt(f32x4.add(f32x4.div(squares, count), v.epsilon.splat())));
        line.store(v.mean, mean);
        line.store(v.invStdDev, invStdDev);

        const ofLine = (edge: Pointer): V128 =>
          form.across ? line.load(edge) : edge.plus(line.index).loadSplat();
        const scale = gamma === "line" ? f32x4.mul(invStdDev, ofLine(v.gamma)) : invStdDev;
        const offset = beta === "line" ? ofLine(v.beta) : undefined;
        line.each((vector) => {
          const whitened = f32x4.mul(f32x4.sub(vector.load(v.in), mean), scale);
          const scaled =
            gamma === "position" ? f32x4.mul(whitened, vector.loadByPosition(v.gamma)) : whitened;
          const addend = beta === "position" ? vector.loadByPosition(v.beta) : offset;
          vector.store(v.out, addend ? f32x4.add(scaled, addend) : scaled);
        });
      });
    },
    cycles: (v) =>
      lineCycles(type, v, WHITENING_CYCLES + PARAMETER_CYCLES[gamma] + PARAMETER_CYCLES[beta], 3),
    flops: (v) => 8 * v.in.length,
  }));
}
