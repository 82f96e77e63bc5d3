// BERT-style attention over eight sequences that are packed end to end, in half. Only the attention itself needs
// each sequence on its own, so sequenceSlice unpacks two at a time. Argument: [a file for the output, as JSON].
import { writeFileSync } from "node:fs";
import { Engine, Graph, HALF, Repeat, Sequence, type Tensor, UNSIGNED_INT } from "@emu/poplar";
import {
  createMatMulGroupedInputLHS,
  createMatMulGroupedInputRHS,
  createMatMulInputLHS,
  createMatMulInputRHS,
  matMul,
  matMulGrouped,
  PlanningCache,
} from "@emu/poplin";
import { addInPlace, dynamicSlice, fill, sequenceSlice, zero } from "@emu/popops";

const [WIDTH, HEADS, LONGEST, PER_TURN] = [64, 16, 512, 2];
const LENGTHS = [16, 32, 128, 256, 512, 256, 512, 32];
const GROUPS = PER_TURN * HEADS;
const TURNS = LENGTHS.length / PER_TURN;

/** The Mersenne Twister, as C++'s std::mt19937, scaled to [0, 1). */
function mt19937(seed: number): () => number {
  const state = new Uint32Array(624).fill(seed);
  for (let i = 1; i < 624; i++) state[i] = Math.imul(1812433253, state[i - 1] ^ (state[i - 1] >>> 30)) + i;
  let at = 0;
  return () => {
    const mixed = (state[at] & 0x80000000) | (state[(at + 1) % 624] & 0x7fffffff);
    state[at] = state[(at + 397) % 624] ^ (mixed >>> 1) ^ (mixed & 1 ? 0x9908b0df : 0);
    let y = state[at];
    at = (at + 1) % 624;
    y ^= y >>> 11;
    y ^= (y << 7) & 0x9d2c5680;
    y ^= (y << 15) & 0xefc60000;
    return ((y ^ (y >>> 18)) >>> 0) / 2 ** 32;
  };
}

const next = mt19937(42);
const uniform = (length: number, low: number, high: number): number[] =>
  Array.from({ length }, () => low + (high - low) * next());
const inWeights = uniform(WIDTH * HEADS * 3 * WIDTH, -0.09, 0.1);
const outWeights = uniform(HEADS * WIDTH * WIDTH, -0.09, 0.1);
const packedTokens = uniform(2048 * WIDTH, -1, 1);

/** Runs the layer on `tokens`, in which sequence i has `lengths[i]` rows and follows the one before. */
function attention(tokens: number[], lengths: number[]): { output: number[]; cycles: number } {
  const graph = new Graph();
  const cache = new PlanningCache();
  const prog = new Sequence();
  const rows = tokens.length / WIDTH;
  const dense = (input: Tensor, values: number[], name: string): Tensor => {
    const weights = createMatMulInputRHS(
      graph,
      HALF,
      input.shape(),
      [input.dim(1), values.length / input.dim(1)],
      `${name} weights`,
      {},
      cache,
    );
    graph.setInitialValue(weights, values);
    return matMul(graph, input, weights, prog, name, {}, cache);
  };
  const onTile0 = (tensor: Tensor): Tensor => {
    graph.setTileMapping(tensor, 0);
    return tensor;
  };
  const table = (values: number[]): Tensor =>
    onTile0(graph.addConstant(UNSIGNED_INT, [values.length / PER_TURN, PER_TURN], values));

  const input = createMatMulInputLHS(
    graph,
    HALF,
    [rows, WIDTH],
    [WIDTH, HEADS * 3 * WIDTH],
    "tokens",
    {},
    cache,
  );
  graph.setInitialValue(input, tokens);
  const qkv = dense(input, inWeights, "project").reshape([rows, HEADS, 3, WIDTH]).dimRoll(2);
  const attended = createMatMulInputLHS(
    graph,
    HALF,
    [rows, HEADS * WIDTH],
    [HEADS * WIDTH, WIDTH],
    "attended",
    {},
    cache,
  );
  zero(graph, attended, prog);

  const turn = new Sequence();
  const counter = onTile0(graph.addVariable(UNSIGNED_INT, [1], "turn"));
  fill(graph, counter, prog, 0);
  const starts = lengths.map((_, i) => lengths.slice(0, i).reduce((a, b) => a + b, 0));
  const [n, packedAt] = [lengths, starts].map((values) =>
    dynamicSlice(graph, table(values), counter, [0], [1], turn).flatten(),
  );
  const paddedAt = table([0, LONGEST]).flatten();
  /** [groups, rows, width] as the packed tensors have it: a row for each token, with the heads side by side. */
  const byToken = (t: Tensor): Tensor =>
    t
      .reshape([PER_TURN, HEADS, LONGEST, WIDTH])
      .dimShuffle([0, 2, 1, 3])
      .reshape([PER_TURN * LONGEST, HEADS * WIDTH]);
  const flipped = (t: Tensor): Tensor => t.dimShuffle([0, 2, 1]);

  const [tall, wide, square] = [
    [GROUPS, LONGEST, WIDTH],
    [GROUPS, WIDTH, LONGEST],
    [GROUPS, LONGEST, LONGEST],
  ];
  const q = createMatMulGroupedInputLHS(graph, HALF, HALF, tall, wide, "q", {}, cache);
  const kT = createMatMulGroupedInputRHS(graph, HALF, HALF, tall, wide, "k", {}, cache);
  const vT = createMatMulGroupedInputLHS(graph, HALF, HALF, wide, square, "v", {}, cache);
  for (const [i, operand] of [q, flipped(kT), flipped(vT)].entries()) {
    sequenceSlice(
      graph,
      qkv.at(i).flatten(1, 3),
      byToken(operand),
      n,
      packedAt,
      paddedAt,
      true,
      turn,
      "unpack",
    );
  }
  const scores = matMulGrouped(graph, q, kT, turn, HALF, "scores", {}, cache);
  const mixed = matMulGrouped(graph, vT, scores, turn, HALF, "mix", {}, cache);
  sequenceSlice(graph, byToken(flipped(mixed)), attended, n, paddedAt, packedAt, false, turn, "pack");
  addInPlace(graph, counter, 1, turn);
  prog.add(new Repeat(TURNS, turn, "attention"));
  graph.createHostRead("output", dense(attended, outWeights, "output"));

  const engine = new Engine(graph, prog);
  engine.run();
  const result = {
    output: Array.from(engine.readTensor<Float32Array>("output")),
    cycles: engine.getProfile().cycles.total,
  };
  engine.dispose();
  return result;
}

const packed = attention(packedTokens, LENGTHS);
const padded = attention(
  new Array(LENGTHS.length * LONGEST * WIDTH).fill(0),
  LENGTHS.map(() => LONGEST),
);
console.log(
  `row 0 starts ${packed.output
    .slice(0, 3)
    .map((value) => value.toPrecision(6))
    .join(" ")}`,
);
console.log(
  `estimated cycles: ${packed.cycles} packed, ${padded.cycles} with every sequence padded to ${LONGEST}`,
);
console.log(
  `packing saves ${padded.cycles - packed.cycles} cycles (${Math.round(100 * (1 - packed.cycles / padded.cycles))}%)`,
);
if (process.argv[2])
  writeFileSync(
    process.argv[2],
    JSON.stringify({ tokens: packedTokens, inWeights, outWeights, output: packed.output }),
  );
