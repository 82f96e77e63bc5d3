import { thrownBy } from "@emu/testing";
import { expect, test } from "vitest";
import { floats, numbers, runOp, tensor } from "./run-op.js";

const domain = "com.microsoft";
const bytes = (dims: number[], ...values: number[]) => tensor("uint8", dims, values);
/** A scale and a zero point. */
const steps = (scale: number, zero: number) => [floats([], [scale]), bytes([], zero)];
/** −2, 0, 1 and 4. */
const x = (...dims: number[]) => [bytes(dims, 6, 10, 12, 18), ...steps(0.5, 10)];
/** 3. */
const three = [bytes([1], 4), ...steps(1, 1)];
const out = steps(0.25, 100);

test.each([
  ["QLinearAdd", [...x(4), ...three, ...out], {}, [4], [104, 112, 116, 128]],
  ["QLinearMul", [...x(4), ...three, ...steps(0.0625, 90)], {}, [4], [0, 90, 138, 255]],
  ["QLinearSigmoid", [...x(4), ...steps(1 / 256, 0)], {}, [4], [31, 128, 187, 251]],
  ["QLinearLeakyRelu", [...x(4), ...out], { alpha: 0.5 }, [4], [96, 100, 104, 116]],
  ["QLinearGlobalAveragePool", [...x(1, 2, 2), ...out], {}, [1, 2, 1], [96, 110]],
  ["QLinearGlobalAveragePool", [...x(1, 2, 2), ...out], { channels_last: 1 }, [1, 1, 2], [98, 108]],
  ["QLinearAveragePool", [...x(1, 1, 4), ...out], { kernel_shape: [2] }, [1, 1, 3], [96, 102, 110]],
  ["QLinearSoftmax", [...x(1, 2, 2), ...steps(1 / 256, 0)], { opset: 11 }, [1, 2, 2], [31, 225, 12, 244]],
  ["QLinearConcat", [...out, ...x(4), ...three], { axis: 0 }, [5], [92, 100, 104, 116, 112]],
  [
    "QLinearWhere",
    [tensor("bool", [4], [1, 0, 0, 1]), ...x(4), ...three, ...out],
    {},
    [4],
    [92, 112, 112, 116],
  ],
])("%s, case %#", (type, inputs, attributes, dims, values) => {
  const [y] = runOp(type, inputs, attributes, { domain });
  expect([y.type, y.dims, numbers(y)]).toEqual(["uint8", dims, values]);
});

test("a result with no zero point has its operand's type", () => {
  const one = floats([], [1]);
  const a = [tensor("int8", [2], [-100, 3]), one, undefined];
  const [y] = runOp("QLinearAdd", [...a, ...a, one], {}, { domain });
  expect([y.type, numbers(y)]).toEqual(["int8", [-128, 6]]);
});

test("QGemm takes a scale for each column, and gives floats unless it has an output scale", () => {
  const b = [tensor("int8", [2, 2], [1, 2, 3, 4]), floats([2], [1, 2]), tensor("int8", [2], [0, 0])];
  const inputs = [...x(2, 2), ...b, tensor("int32", [2], [2, -1])];
  const run = (given) =>
    runOp("QGemm", given, { transB: 1, alpha: 2 }, { domain, constants: [3, 4, 5, 6] })[0];
  expect(run(inputs)).toEqual(floats([2, 2], [-2, -26, 20, 74]));
  expect(run([...inputs, ...steps(2, 20)])).toEqual(bytes([2, 2], 19, 7, 30, 57));
});

test("a missing scale is refused", () => {
  const inputs = [bytes([1], 1), undefined, undefined, ...out];
  expect(thrownBy(() => runOp("QLinearSigmoid", inputs, {}, { domain })).code).toBe("argument-count");
});
