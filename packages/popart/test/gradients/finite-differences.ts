/** Holds a gradient rule to central differences of the operator itself. */
import { Target } from "@emu/poplar";
import { seededRandom } from "@emu/testing";
import { expect, test } from "vitest";
import { Builder, type HostTensor, InferenceSession, TensorInfo } from "../../src/index.js";
import { isFloat } from "../../src/internal.js";
import { numbers, tensor } from "../run-op.js";
import { runStep } from "./run-gradient.js";

const STEP = 2 ** -7;
/** Of the largest gradient. Central differences in float32 are good to about a tenth of this. */
const TOLERANCE = 3e-3;
/** A larger input is checked at this many of its elements. */
const MAX_PROBED = 24;
const SEEDS = Number(process.env.EMU_GRADIENT_SEEDS ?? 3);

const sizeOf = (dims) => dims.reduce((a, b) => a * b, 1);

/** What a case is drawn with. */
export function draws(seed: number) {
  const next = seededRandom(seed);
  const int = (least, most) => least + Math.floor(next() * (most - least + 1));
  const shuffled = (items) =>
    items
      .map((item) => [next(), item])
      .sort((a, b) => a[0] - b[0])
      .map(([, item]) => item);
  const filled = (dims, value) => Array.from({ length: sizeOf(dims) }, value);
  return {
    next,
    int,
    shuffled,
    pick: (...choices) => choices[int(0, choices.length - 1)],
    shape: (rank = int(1, 3), most = 4) => Array.from({ length: rank }, () => int(1, most)),
    /** `dims` with some leading axes dropped and others of size 1. */
    broadcastOf: (dims) => dims.slice(int(0, dims.length)).map((size) => (next() < 0.3 ? 1 : size)),
    floats: (dims, low = -1, high = 1) =>
      tensor(
        "float32",
        dims,
        filled(dims, () => low + (high - low) * next()),
      ),
    /** Floats around 0 that are `gap` apart, and half of that from every multiple of it: no step crosses a tie or a kink. */
    apart: (dims, gap = 1 / 8) =>
      tensor("float32", dims, shuffled(filled(dims, (_, i) => (i - (sizeOf(dims) >> 1) + 0.5) * gap))),
    indices: (dims, least, most, type = "int64") =>
      tensor(
        type,
        dims,
        filled(dims, () => int(least, most)),
      ),
  };
}

export interface GradientCase {
  /** `undefined` skips an input. The floats are fed and differentiated by, unless `fixed`; the others are constants. */
  inputs: (HostTensor | undefined)[];
  fixed?: number[];
  attributes?: Record<string, unknown> | ((builder: Builder, ids: string[]) => Record<string, unknown>);
  opset?: number;
  /** The loss reads each that is a float, or else only those in `read`. */
  outputs?: number;
  read?: number[];
}

/** By operator type, or by `domain:type`. A space may follow, and then a name for the case. */
export type GradientCases = Record<string, (draw: ReturnType<typeof draws>) => GradientCase>;

export function operatorOf(key: string) {
  const [type, domain = "ai.onnx"] = key.split(" ")[0].split(":").reverse();
  return { domain, type };
}

function checkGradient(
  key: string,
  draw,
  { inputs, fixed = [], attributes = {}, opset, outputs = 1, read }: GradientCase,
) {
  const { domain, type } = operatorOf(key);
  const version = opset ?? (domain === "ai.onnx" ? 21 : 1);
  const builder = new Builder({ opsets: { [domain]: version } });
  const constant = (value) => builder.aiOnnx.constant([], { value });
  const feeds = {};
  const ids = inputs.map((input, index) => {
    if (!input) return "";
    if (!isFloat(input.type) || fixed.includes(index)) return constant(input);
    const id = builder.addInputTensor(new TensorInfo(input.type, input.dims), `input${index}`);
    feeds[id] = input;
    return id;
  });
  const given = typeof attributes === "function" ? attributes(builder, ids) : attributes;
  const names = builder
    .customOp({ domain, type, version }, ids, outputs, given)
    .filter((name, i) => read?.includes(i) ?? builder.getTensorDataType(name).startsWith("FLOAT"));
  for (const name of names) builder.addOutputTensor(name);
  const forward = new InferenceSession({
    fnModel: builder.getModelProto(),
    target: Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 1 }),
    engineOptions: { threads: 1, backend: "wasm" },
  });
  // The loss weighs each element of the outputs differently.
  const factors = Object.values(forward.run(feeds)).map(({ dims }) => draw.floats(dims));
  const lossAt = (values) =>
    Object.values(forward.run(values))
      .flatMap((output, i) => numbers(output).map((value, j) => value * factors[i].data[j]))
      .reduce((a, b) => a + b, 0);

  const terms = names.map((name, i) =>
    builder.aiOnnx.reducesum([builder.aiOnnx.mul([name, constant(factors[i])])], { keepdims: 0 }),
  );
  const loss = terms.reduce((a, b) => builder.aiOnnx.add([a, b]));
  const anchors = Object.keys(feeds).map((id) => `Gradient___${id}`);
  const checked = runStep(builder, loss, feeds, anchors);

  for (const [i, [id, input]] of Object.entries(feeds).entries()) {
    expect(checked[i].dims).toEqual(input.dims);
    const gradient = numbers(checked[i]);
    const scale = Math.max(0.1, ...gradient.map(Math.abs));
    for (const at of draw.shuffled([...gradient.keys()]).slice(0, MAX_PROBED)) {
      const moved = (by) => ({
        ...feeds,
        [id]: { ...input, data: input.data.with(at, input.data[at] + by) },
      });
      const slope = (lossAt(moved(STEP)) - lossAt(moved(-STEP))) / (2 * STEP);
      const what = `${id}[${at}] of ${inputs.map((each) => `[${each?.dims ?? ""}]`)} with ${JSON.stringify(given)}`;
      expect(Math.abs(gradient[at] - slope), `${what}: ${gradient[at]}, not ${slope}`).toBeLessThan(
        TOLERANCE * scale,
      );
    }
  }
  forward.dispose();
}

/** A test for each case. `EMU_GRADIENT_SEEDS` asks for more draws. */
export function testGradients(cases: GradientCases): void {
  test.each(Object.keys(cases))("%s agrees with finite differences", (key) => {
    for (let seed = 0; seed < SEEDS; seed++) {
      const draw = draws(
        [...key].reduce((hash, letter) => (31 * hash + letter.charCodeAt(0)) % 2 ** 24, seed),
      );
      checkGradient(key, draw, cases[key](draw));
    }
  });
}
