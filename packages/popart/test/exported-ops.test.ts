/** Operators that exporters and onnxruntime's tools write, beyond those of ONNX's usual networks. */
import { range } from "@emu/poplar/internal";
import { seededRandom, thrownBy } from "@emu/testing";
import { describe, expect, test } from "vitest";
import type { HostTensor } from "../src/index.js";
import { floats, numbers, runOp, tensor } from "./run-op.js";

const random = seededRandom(27);
const below = (limit: number) => Math.floor(random() * limit);
const drawn = (...dims: number[]) =>
  floats(
    dims,
    range(dims.reduce((a, b) => a * b, 1)).map(() => 2 * random() - 1),
  );
const int32 = (dims: number[], ...values: number[]) => tensor("int32", dims, values);

function expectClose(got: HostTensor, want: number[]): void {
  expect(numbers(got)).toEqual(want.map((value) => expect.closeTo(value, 5)));
}

test("SpaceToDepth undoes DepthToSpace in either mode", () => {
  const x = floats([2, 8, 2, 3]);
  for (const mode of ["DCR", "CRD"]) {
    const attributes = { blocksize: 2, mode };
    expect(runOp("SpaceToDepth", runOp("DepthToSpace", [x], attributes), attributes, { opset: 28 })).toEqual([
      x,
    ]);
  }
});

describe("TfIdfVectorizer", () => {
  const grams = [[0], [2], [0, 1], [1, 1], [2, 0], [1, 0, 1]];
  const pool = { ngram_counts: [0, 2, 8], pool_int64s: grams.flat(), ngram_indexes: [5, 0, 3, 1, 2, 4] };
  const weights = [1, 2, 3, 4, 5, 6];
  const usual = { ...pool, mode: "TF", min_gram_length: 1, max_gram_length: 3, max_skip_count: 0 };

  test.each(range(12))("counts as a plain loop does, case %i", (round) => {
    const [mode, shortest, skips] = [["TF", "IDF", "TFIDF"][round % 3], 1 + below(2), below(4)];
    const longest = shortest + below(2);
    const rows = range(1 + (round % 2)).map(() => range(round).map(() => below(3)));
    const expected = rows.flatMap((row) =>
      range(6).map((column) => {
        const place = pool.ngram_indexes.indexOf(column);
        const [gram, weight] = [grams[place], weights[place]];
        const strides =
          gram.length < shortest || gram.length > longest ? 0 : gram.length === 1 ? 1 : skips + 1;
        const count = range(strides).flatMap((skip) =>
          row.filter((_, at) => gram.every((token, i) => row[at + i * (skip + 1)] === token)),
        ).length;
        return mode === "TF" ? count : weight * (mode === "IDF" ? Math.min(count, 1) : count);
      }),
    );
    const batch = rows.length === 1 ? [] : [2];
    const lengths = { min_gram_length: shortest, max_gram_length: longest, max_skip_count: skips };
    const tokens = int32([...batch, round], ...rows.flat());
    expect(runOp("TfIdfVectorizer", [tokens], { ...pool, ...lengths, mode, weights })).toEqual([
      floats([...batch, 6], expected),
    ]);
  });

  test.each([{ ngram_counts: [0, 2] }, { ngram_indexes: [0] }, { weights: [1] }, { min_gram_length: 0 }])(
    "refuses %o",
    (bad) => {
      const error = thrownBy(() => runOp("TfIdfVectorizer", [int32([2], 0, 1)], { ...usual, ...bad }));
      expect(error).toMatchObject({
        code: "invalid-attribute",
        message: expect.stringContaining(Object.keys(bad)[0]),
      });
    },
  );
});

describe("GroupQueryAttention", () => {
  const run = (inputs: (HostTensor | undefined)[], attributes = {}, outputs = 3) =>
    runOp(
      "GroupQueryAttention",
      inputs,
      { num_heads: 2, kv_num_heads: 1, ...attributes },
      { domain: "com.microsoft", outputs },
    );
  /** Queries of zeros weigh all the visible values alike. */
  const token = [floats([2, 1, 2], [0]), drawn(2, 1, 1), floats([2, 1, 1], [10, 20])];
  const cache = [drawn(2, 1, 4, 1), floats([2, 1, 4, 1], [1, 2, 3, 4, 5, 6, 7, 8])];
  const step = [...token, ...cache, int32([2], 2, 0), int32([], 3)];

  test("writes each sequence's token after its own past, in a cache with room to spare", () => {
    const [output, , values] = run(step);
    expect(values).toEqual(floats([2, 1, 4, 1], [1, 2, 10, 0, 20, 0, 0, 0]));
    expectClose(output, [13 / 3, 13 / 3, 20, 20]);
  });

  test("a window counts the query's own key, and a sink takes a share", () => {
    expectClose(run(step, { local_window_size: 2 })[0], [6, 6, 20, 20]);
    expectClose(run(step, { smooth_softmax: 1 })[0], [13 / 4, 13 / 4, 10, 10]);
    const sinks = floats([2], [Math.log(2), Math.log(3)]);
    expectClose(run([...step, ...new Array(4), sinks])[0], [13 / 5, 13 / 6, 20 / 3, 5]);
  });

  test("a prompt in two parts gives what it gives whole, with norms and rotation", () => {
    const packed = drawn(1, 5, 16);
    const extras = [drawn(5, 2), drawn(5, 2), ...new Array(5), drawn(4), drawn(4)];
    const part = (begin: number, end: number, past = new Array(2)) => {
      const tokens = floats([1, end - begin, 16], numbers(packed).slice(16 * begin, 16 * end));
      return run([tokens, undefined, undefined, ...past, int32([1], end - 1), int32([], end), ...extras], {
        do_rotary: 1,
      });
    };
    const [whole, first] = [part(0, 5), part(0, 2)];
    const second = part(2, 5, first.slice(1));
    expectClose(whole[0], [...numbers(first[0]), ...numbers(second[0])]);
    expect(second.slice(1)).toEqual(whole.slice(1));
  });

  test("refuses what it lacks by name, and lengths that the cache cannot hold", () => {
    expect(thrownBy(() => run(step, { k_quant_type: "PER_TENSOR" })).message).toContain("quantised cache");
    expect(thrownBy(() => run(step, { qk_output: 1 }, 4)).message).toContain("output_qk");
    expect(thrownBy(() => run(step.with(6, int32([], 0)))).message).toContain("total_sequence_length");
    expect(thrownBy(() => run(step.with(5, int32([2], 4, 0)))).code).toBe("index-out-of-range");
  });
});
