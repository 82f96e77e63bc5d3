import { Input, Output, type Type, Vector, type VertexType } from "@emu/poplar";
import { cachedKernel } from "@emu/poplar/internal/kernel";
import { forEachLine, LINE_FIELDS, type LineShape, lineCycles, lineForm } from "./line-kernel.js";
import { type MonoidName, monoid, selects } from "./monoid.js";
import { foldCycles } from "./plan.js";

/** What one stage of a reduction does. Only the first squares. */
export interface Fold {
  readonly monoid: MonoidName;
  readonly square?: boolean;
}

/** An exponential, a logarithm and the sums around them. */
const LOG_ADD_CYCLES = 37;

export function reduceCycles({ monoid: name }: Fold, type: Type): number {
  return name === "logAdd" ? LOG_ADD_CYCLES : foldCycles(type);
}

/** Folds each line of a block. The two types must have the same kind of lanes. */
export function reduceVertex(fold: Fold, inType: Type, outType: Type, block: LineShape): VertexType {
  const form = lineForm(inType, block);
  const name = `popops::Reduce<${fold.square ? "squareAdd" : fold.monoid},${inType},${outType}>`;
  return cachedKernel(`${name} ${form.key}`, () => ({
    name,
    fields: { in: Input(Vector(inType)), out: Output(Vector(outType)), ...LINE_FIELDS },
    emit(v) {
      forEachLine(form, v, (line) => {
        const total = line.fold(monoid(fold.monoid, inType), fold.monoid === "logAdd" ? 1 : 4, (vector) => {
          const value = vector.load(v.in);
          return fold.square ? monoid("mul", inType).combine(value, value) : value;
        });
        if (selects(fold.monoid) && inType === outType) line.storeRounded(v.out, total);
        else line.store(v.out, total);
      });
    },
    cycles: (v) => lineCycles(inType, v, reduceCycles(fold, inType)),
    flops: (v) => (inType.isFloatingPoint() ? v.in.length * (fold.square ? 2 : 1) : 0),
  }));
}
