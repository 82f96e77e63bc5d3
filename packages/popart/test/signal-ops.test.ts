import { range } from "@emu/poplar/internal";
import { expectClose, randomFloats, thrownBy } from "@emu/testing";
import { expect, test } from "vitest";
import { floats, numbers, runOp, tensor } from "./run-op.js";

const scalar = (value: number) => tensor("int64", [], [value]);

/** The definition, on interleaved real and imaginary parts. */
function dft(x: ArrayLike<number>, parts: number, sign: number): number[] {
  const n = x.length / parts;
  return range(n).flatMap((k) => {
    let [real, imaginary] = [0, 0];
    for (let j = 0; j < n; j++) {
      const [angle, a, b] = [(sign * 2 * Math.PI * j * k) / n, x[j * parts], parts === 2 ? x[2 * j + 1] : 0];
      real += a * Math.cos(angle) - b * Math.sin(angle);
      imaginary += a * Math.sin(angle) + b * Math.cos(angle);
    }
    return [real, imaginary];
  });
}

// One table; two factors; a prime; and a prime factor that is itself too long for a table.
test.each([
  [1, 1, 0],
  [30, 2, 1],
  [600, 1, 0],
  [512, 2, 1],
  [257, 2, 1],
  [526, 1, 0],
])("a DFT of length %i (parts: %i, inverse: %i) follows the definition", (n, parts, inverse) => {
  const rows = [1, 2].map((seed) => randomFloats(seed, n * parts));
  const [y] = runOp(
    "DFT",
    [
      floats(
        [2, n, parts],
        rows.flatMap((row) => [...row]),
      ),
    ],
    { inverse },
  );
  expect(y.dims).toEqual([2, n, 2]);
  const want = rows.flatMap((row) => dft(row, parts, inverse ? 1 : -1));
  expectClose(
    numbers(y).map((value) => value * (inverse ? n : 1)),
    want,
    0,
    1e-4,
  );
});

test.each([6, 7])("a one-sided inverse DFT of length %i undoes a one-sided DFT", (n) => {
  const x = floats([1, n, 1], randomFloats(3, n));
  const [spectrum] = runOp("DFT", [x], { onesided: 1 });
  expect(spectrum.dims).toEqual([1, 4, 2]);
  const [y] = runOp("DFT", [spectrum, scalar(n)], { onesided: 1, inverse: 1 });
  expect(y.dims).toEqual(x.dims);
  expectClose(numbers(y), numbers(x), 0, 1e-6);
});

test("DFT's default axis is 1 at opset 17 and the last of the signal at opset 20", () => {
  const x = tensor("float16", [1, 2, 2, 1], [1, 2, 3, 4]);
  const real = (opset: number) => numbers(runOp("DFT", [x], {}, { opset })[0]).filter((_, i) => i % 2 === 0);
  expect(real(17)).toEqual([4, 6, -2, -2]);
  expect(real(20)).toEqual([3, -1, 7, -1]);
});

test("STFT transforms windowed, overlapping frames", () => {
  const [x, window] = [randomFloats(4, 2 * 15), randomFloats(5, 6)];
  const [y] = runOp("STFT", [floats([2, 15, 1], x), scalar(4), floats([6], window)]);
  expect(y.dims).toEqual([2, 3, 4, 2]);
  const want = [0, 4, 8, 15, 19, 23].flatMap((start) =>
    dft(
      window.map((w, j) => w * x[start + j]),
      1,
      -1,
    ).slice(0, 8),
  );
  expectClose(numbers(y), want, 0, 1e-5);
});

test("windows are periodic unless they are asked to be symmetric", () => {
  expectClose(numbers(runOp("HannWindow", [scalar(4)])[0]), [0, 0.5, 1, 0.5], 0, 1e-7);
  expectClose(numbers(runOp("HammingWindow", [scalar(3)], { periodic: 0 })[0]), [4 / 46, 1, 4 / 46], 1e-6);
  expect(runOp("BlackmanWindow", [scalar(0)], { output_datatype: 10 })[0]).toMatchObject({
    type: "float16",
    dims: [0],
  });
});

test("MelWeightMatrix has a triangle for each band", () => {
  const [bands, length, rate, low, high] = [40, 512, 16000, 20, 7600];
  const mel = (hertz: number) => 2595 * Math.log10(1 + hertz / 700);
  const corner = (i: number) => {
    const hertz = 700 * (10 ** ((mel(low) + (i * (mel(high) - mel(low))) / (bands + 2)) / 2595) - 1);
    return Math.floor(((length + 1) * hertz) / rate);
  };
  const want = range(length / 2 + 1).flatMap((bin) =>
    range(bands).map((band) => {
      const [left, peak, right] = [band, band + 1, band + 2].map(corner);
      if (bin === peak) return 1;
      if (bin > left && bin < peak) return (bin - left) / (peak - left);
      return bin > peak && bin < right ? (right - bin) / (right - peak) : 0;
    }),
  );
  const [y] = runOp("MelWeightMatrix", [
    ...[bands, length, rate].map(scalar),
    floats([], [low]),
    floats([], [high]),
  ]);
  expectClose(numbers(y), want, 1e-6);
});

test("wrong signals are refused", () => {
  expect(thrownBy(() => runOp("DFT", [floats([1, 4, 3])])).code).toBe("shape-mismatch");
  expect(thrownBy(() => runOp("DFT", [floats([1, 4, 2])], { axis: -1 }, { opset: 17 })).code).toBe(
    "invalid-attribute",
  );
  expect(thrownBy(() => runOp("STFT", [floats([1, 4, 1]), scalar(1), floats([5])])).code).toBe(
    "shape-mismatch",
  );
  expect(thrownBy(() => runOp("HannWindow", [scalar(2 ** 40)])).code).toBe("invalid-attribute");
});
