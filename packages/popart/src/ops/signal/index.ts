import { concat, FLOAT, PoplarError, type Sequence, type Tensor } from "@emu/poplar";
import { checkInteger, checkShape, product, range, showShape } from "@emu/poplar/internal";
import { cast, expr, map, mul } from "@emu/popops";
import { attr, invalidAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { normalizeAxis, type Opx } from "../../opx/opx.js";
import { deviceType, fromOnnxCode, isFloat, onnxCode } from "../../tensors/data-type.js";
import { checkFits } from "../../tensors/limits.js";
import { Literal } from "../../tensors/literal.js";
import { mismatch } from "../inputs.js";
import { Fourier } from "./fourier.js";

const { _1, _2, _3, _4, Abs, Add, Cast, Divide, Equal, Expm1, Floor, Log1p, Lt, Max, Mul, Select, Sub } =
  expr;

/** The longest transform or window. Their tables are made while compiling. */
const MAX_LENGTH = 2 ** 22;
const MAX_FRAMES = 2 ** 20;

function checkLength(name: string, length: unknown, least = 1): number {
  return checkInteger(name, length, least, MAX_LENGTH, "invalid-attribute");
}

function asFloats(opx: Opx<unknown>, index: number, prog: Sequence): Tensor {
  if (!isFloat(opx.inType(index)))
    throw new PoplarError("type-mismatch", `Input ${index} must hold floats, but is ${opx.inType(index)}.`);
  const t = opx.getInTensor(index);
  return t.elementType() === FLOAT ? t : cast(opx.graph(), t, FLOAT, prog, opx.debugContext());
}

function checkSignal(shape: readonly number[], isRankRight: boolean): void {
  if (isRankRight && [1, 2].includes(shape[shape.length - 1])) return;
  throw mismatch(
    `The signal is ${showShape(shape)}, but must end in a dimension of 1 (real) or 2 (complex) after its samples.`,
  );
}

function setSpectrum(opx: Opx<unknown>, spectrum: Tensor, scale = 1): void {
  const type = opx.inType(0);
  opx.setOutExpr(0, ([value]) => Cast(Mul(value, scale), deviceType(type)), [spectrum], type);
}

/** Σ coefficients[k]·cos(2πkn/N). It follows from the output's shape alone. */
function cosineWindow(coefficients: readonly number[]) {
  return defineOp({
    since: 17,
    attributes: {
      size: attr.int().required().orInput(0),
      output_datatype: attr.int(onnxCode("float32")),
      periodic: attr.int(1),
    },
    grow(opx) {
      const size = checkLength("The window's size", opx.attrs.size, 0);
      const period = opx.attrs.periodic ? size : size - 1;
      const values = range(size).map((n) =>
        coefficients.reduce((sum, a, k) => sum + a * Math.cos((2 * Math.PI * k * n) / period), 0),
      );
      opx.setOutConstant(
        0,
        Literal.of(fromOnnxCode("The output", opx.attrs.output_datatype), [size], values),
      );
    },
  });
}

/** Spectra, windows and mel filters. */
export const signalOps = {
  DFT: defineOp({
    since: 17,
    inputs: [1, 3],
    attributes: {
      dft_length: attr.int().orInput(1),
      axis: attr.int().orInput(2, 20),
      inverse: attr.int(0),
      onesided: attr.int(0),
    },
    grow(opx, prog) {
      const { inverse, onesided, dft_length } = opx.attrs;
      const shape = opx.inShape(0);
      const rank = shape.length;
      checkSignal(shape, rank >= 2);
      const axis = normalizeAxis(opx.attrs.axis ?? (opx.opset >= 20 ? -2 : 1), rank);
      if (axis === rank - 1)
        throw invalidAttribute("axis", "is the last, which holds the real and imaginary parts.");
      const isToReal = inverse && onesided;
      const length = checkLength(
        "dft_length",
        dft_length ?? (isToReal ? 2 * (shape[axis] - 1) : shape[axis]),
      );
      const half = Math.floor(length / 2) + 1;
      const outer = shape.toSpliced(axis, 1).slice(0, -1);
      const fourier = new Fourier(opx, prog);
      let rows = asFloats(opx, 0, prog)
        .dimRoll(axis, rank - 2)
        .reshape([product(outer), shape[axis], shape[rank - 1]]);
      if (isToReal) {
        // Each bin that has a mirror image stands for both, and their imaginary parts cancel.
        const counts = opx.getConst(
          "float32",
          [half, 1],
          range(half).map((k) => (k === 0 || 2 * k === length ? 1 : 2)),
        );
        rows = mul(opx.graph(), fourier.resize(rows, half), counts, prog, opx.debugContext());
      }
      const spectrum = fourier.transform(
        fourier.resize(rows, length),
        inverse ? 1 : -1,
        onesided && !inverse ? half : length,
      );
      const result = spectrum.slice(0, isToReal ? 1 : 2, 2).reshapePartial(0, 1, outer);
      setSpectrum(opx, result.dimRoll(rank - 2, axis), inverse ? 1 / length : 1);
    },
  }),
  STFT: defineOp({
    since: 17,
    inputs: [2, 4],
    attributes: {
      frame_step: attr.int().required().orInput(1),
      frame_length: attr.int().orInput(3),
      onesided: attr.int(1),
    },
    grow(opx, prog) {
      // PyTorch's exporter leaves out the last dimension of a real signal.
      const shape = opx.inShape(0).length === 2 ? [...opx.inShape(0), 1] : opx.inShape(0);
      checkSignal(shape, shape.length === 3);
      const [batch, samples] = shape;
      const window = opx.hasInput(2) ? asFloats(opx, 2, prog) : undefined;
      const length = checkLength("frame_length", opx.attrs.frame_length ?? window?.numElements() ?? samples);
      const step = checkLength("frame_step", opx.attrs.frame_step);
      if (length > samples || (window && window.numElements() !== length))
        throw mismatch(
          `A frame of ${length} samples must fit the signal, ${showShape(shape)}, and be as long as the window.`,
        );
      const count = checkInteger(
        "The number of frames",
        Math.floor((samples - length) / step) + 1,
        1,
        MAX_FRAMES,
        "limit-exceeded",
      );
      checkFits({ type: "float32", dims: [batch, count, length, shape[2]] });
      const x = asFloats(opx, 0, prog).reshape(shape).expand([1]);
      let frames = concat(
        range(count).map((i) => x.slice(i * step, i * step + length, 2)),
        1,
      ).flatten(0, 2);
      if (window) frames = mul(opx.graph(), frames, window.reshape([length, 1]), prog, opx.debugContext());
      const bins = opx.attrs.onesided ? Math.floor(length / 2) + 1 : length;
      setSpectrum(opx, new Fourier(opx, prog).transform(frames, -1, bins).reshape([batch, count, bins, 2]));
    },
  }),
  HannWindow: cosineWindow([0.5, -0.5]),
  HammingWindow: cosineWindow([25 / 46, -21 / 46]),
  BlackmanWindow: cosineWindow([0.42, -0.5, 0.08]),
  MelWeightMatrix: defineOp({
    since: 17,
    inputs: 5,
    attributes: {
      num_mel_bins: attr.int().required().orInput(0),
      dft_length: attr.int().required().orInput(1),
      output_datatype: attr.int(onnxCode("float32")),
    },
    grow(opx, prog) {
      const [bands, length] = [
        checkLength("num_mel_bins", opx.attrs.num_mel_bins),
        checkLength("dft_length", opx.attrs.dft_length),
      ];
      const [bins] = checkShape("The output", [Math.floor(length / 2) + 1, bands]);
      const type = fromOnnxCode("The output", opx.attrs.output_datatype);
      const indices = (count: number): Tensor => opx.getConst("float32", [count], range(count));
      // The corners of the triangles are evenly spaced in mels, which are proportional to ln(1 + hertz / 700).
      const [low, high] = [_3, _4].map((hertz) => Log1p(Divide(Cast(hertz, FLOAT), 700)));
      const hertz = Mul(Expm1(Add(low, Mul(_1, Divide(Sub(high, low), bands + 2)))), 700);
      const operands = [indices(bands + 2), ...[2, 3, 4].map((index) => opx.getInTensor(index).reshape([]))];
      const corners = map(
        opx.graph(),
        Floor(Divide(Mul(hertz, length + 1), Cast(_2, FLOAT))),
        operands,
        prog,
        opx.debugContext(),
      );
      const triangle = ([bin, left, peak, right]: expr.Expr[]): expr.Expr => {
        const width = Select(Sub(peak, left), Sub(right, peak), Lt(bin, peak));
        const slope = Max(Divide(Sub(width, Abs(Sub(bin, peak))), width), 0);
        return Cast(Select(1, slope, Equal(bin, peak)), deviceType(type));
      };
      opx.setOutExpr(
        0,
        triangle,
        [indices(bins).expand([1]), ...range(3).map((i) => corners.slice(i, i + bands))],
        type,
      );
    },
  }),
};
