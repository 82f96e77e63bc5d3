import {
  BOOL,
  compileGraph,
  Engine,
  Executable,
  FLOAT,
  Graph,
  HALF,
  INT,
  LONGLONG,
  replicationFactor,
  Sequence,
  SHORT,
  Target,
  UNSIGNED_INT,
  UNSIGNED_LONGLONG,
} from "@emu/poplar";
import { halfToNumber, numberToHalf, product, range, toBytes, toValues } from "@emu/poplar/internal";
import { seededRandom } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as gcl from "../src/index.js";

const { CommGroup } = gcl;
const NUMBERS = [FLOAT, HALF, INT, UNSIGNED_INT, LONGLONG, UNSIGNED_LONGLONG];
const TYPES = {
  ADD: NUMBERS,
  MEAN: [FLOAT, HALF],
  MUL: NUMBERS,
  MIN: NUMBERS,
  MAX: NUMBERS,
  LOGICAL_AND: [BOOL],
  LOGICAL_OR: [BOOL],
  SQUARE_ADD: NUMBERS,
  LOCAL: [...NUMBERS, BOOL, SHORT],
};

const toHalf = (x) => halfToNumber(numberToHalf(x));

/** One element of each member, combined from the first to the last. */
function reduce(op, type, given) {
  const isFloat = type.isFloatingPoint();
  const round = isFloat ? Math.fround : (x) => x;
  const values = isFloat ? given : given.map(BigInt);
  const terms = op === "SQUARE_ADD" ? values.map((x) => round(x * x)) : values;
  let total = terms.reduce((a, b) => {
    if (op === "MUL" || op === "LOGICAL_AND") return round(a * b);
    if (op === "MIN" || op === "MAX" || op === "LOGICAL_OR") return a < b === (op === "MIN") ? a : b;
    return round(a + b);
  });
  if (op === "MEAN") total = round(total / values.length);
  if (isFloat) return type === HALF ? toHalf(total) : total;
  const wrapped = (type === INT || type === LONGLONG ? BigInt.asIntN : BigInt.asUintN)(8 * type.size, total);
  return type.size === 8 ? wrapped : Number(wrapped);
}

function randomValue(type, next) {
  if (type === BOOL) return Number(next() < 0.6);
  if (type.isFloatingPoint()) return (type === HALF ? toHalf : Math.fround)(next() * 4 - 2);
  const isSigned = type !== UNSIGNED_INT && type !== UNSIGNED_LONGLONG;
  const value = Math.floor((next() - (isSigned ? 0.5 : 0)) * 2 ** Math.min(32, 8 * type.size));
  return type.size === 8 ? BigInt(value) * 1001n : value;
}

/** A replicated graph, with all that the seed leaves to chance. */
function setUp(seed, op) {
  const next = seededRandom(seed);
  const below = (limit) => Math.floor(next() * limit);
  const pick = (list) => list[below(list.length)];
  const divisorOf = (n) => pick(range(n + 1).filter((d) => n % d === 0));
  const [replicas, ipus, tiles] = [pick([1, 2, 3, 4, 4, 6, 8]), pick([1, 2]), pick([1, 3, 4])];
  const target = Target.createIPUTarget(replicas * ipus, "ipu2", { tilesPerIPU: tiles });
  const top = new Graph(target, replicationFactor(replicas));
  const kind = pick([undefined, "ALL", "CONSECUTIVE", "CONSECUTIVE", "ORTHOGONAL"]);
  const size = kind === "CONSECUTIVE" || kind === "ORTHOGONAL" ? divisorOf(replicas) : replicas;
  const stride = kind === "CONSECUTIVE" ? divisorOf(replicas / size) : 1;
  const groupOf = (r) =>
    kind === "ORTHOGONAL" ? r % (replicas / size) : `${Math.floor(r / (size * stride))} ${r % stride}`;
  const type = pick(TYPES[op]);
  const inputs = new Map();

  const scatter = (t) => {
    const flat = t.flatten();
    for (let begin = 0, end = 0; begin < flat.numElements(); begin = end) {
      end = Math.min(flat.numElements(), begin + 1 + below(flat.numElements() / 2));
      top.setTileMapping(flat.slice(begin, end), below(ipus * tiles));
    }
    return t;
  };
  const addVariable = (shape) => {
    if (shape.length === 0 || next() < 0.4) return scatter(top.addVariable(type, shape));
    const turned = scatter(top.addVariable(type, shape.toReversed())).dimShuffle(
      range(shape.length).reverse(),
    );
    return next() < 0.5 ? turned : turned.reverse(0);
  };
  const draw = (n) => range(n).map(() => randomValue(type, next));
  const fed = (shape) => {
    const [t, values] = [addVariable(shape), range(replicas).map(() => draw(product(shape)))];
    top.createHostWrite("in", t);
    inputs.set("in", values.flat());
    return [t, values];
  };
  /** A tensor, and its elements on each replica. */
  const addInput = (shape, isWritten = false) => {
    const form = isWritten ? "variable" : pick(["variable", "variable", "variable", "constant", "broadcast"]);
    if (form === "constant") {
      const values = draw(product(shape));
      return [scatter(top.addConstant(type, shape, values)), range(replicas).map(() => values)];
    }
    if (form === "variable" || !(shape[0] > 1)) return fed(shape);
    const [row, values] = fed(shape.with(0, 1));
    return [row.broadcast(shape[0], 0), values.map((own) => range(shape[0]).flatMap(() => own))];
  };

  const prog = new Sequence();
  const run = (result) => {
    top.createHostRead("out", result);
    const executable = compileGraph(top, prog);
    const [plain, checked] = [false, true].map((check) => {
      const engine = new Engine(check ? Executable.deserialize(executable.serialize()) : executable, {
        check,
        onWarning: (message) => expect(message).toMatch(/half overflows/),
      });
      for (const [handle, values] of inputs) engine.writeTensor(handle, values);
      engine.run();
      const values = toValues(type, toBytes("out", type, engine.readTensor("out")));
      const { cycles } = engine.getProfile();
      engine.dispose();
      return { values, cycles };
    });
    expect(checked).toEqual(plain);
    return plain.values;
  };

  return {
    top,
    graph: next() < 0.3 ? top.createVirtualGraph(1) : top,
    prog,
    type,
    size,
    ipus,
    tiles,
    below,
    addInput,
    addVariable,
    run,
    shape: pick([[], [0], [1], [2, 0], [7], [3, 5], [5, 1, 7], [13, 11], [2, 257]]),
    group: kind ? [new CommGroup(kind, size, stride)] : [],
    /** What `f` gives for each replica, from its group's values and its own place in the group, end to end. */
    forEach: (values, f) =>
      range(replicas).flatMap((r) => {
        const members = range(replicas).filter((other) => groupOf(other) === groupOf(r));
        return f(
          members.map((member) => values[member]),
          members.indexOf(r),
        );
      }),
    reduced: (rows, own) =>
      op === "LOCAL"
        ? rows[own]
        : rows[0].map((_, i) =>
            reduce(
              op,
              type,
              rows.map((row) => row[i]),
            ),
          ),
  };
}

const forSeeds = (numRuns, salt, check) =>
  fc.assert(fc.property(fc.noShrink(fc.noBias(fc.nat())), check), { numRuns, seed: salt });
const OPERATORS = Object.keys(gcl.CollectiveOperator).map((op, i) => [op, i]);

test.each(OPERATORS)("all-reduce by %s", (op, salt) =>
  forSeeds(18, salt, (seed) => {
    const { graph, prog, shape, group, below, addInput, addVariable, run, forEach, reduced } = setUp(
      seed,
      op,
    );
    const form = below(4);
    const [data, values] = addInput(shape, form < 2);
    let result = data;
    if (form === 0) gcl.allReduceInPlaceCrossReplica(graph, data, op, prog, ...group);
    else if (form === 3) result = gcl.allReduceCrossReplica(graph, data, op, prog, ...group, "sum");
    else {
      result = form === 1 && shape.length > 0 ? data.reverse(0) : addVariable(shape);
      gcl.allReduceToDestinationCrossReplica(graph, data, result, op, prog, ...group);
    }
    expect(result.shape()).toEqual(shape);
    expect(run(result)).toEqual(forEach(values, reduced));
  }),
);

test.each(OPERATORS)("reduce-scatter by %s", (op, salt) =>
  forSeeds(12, 100 + salt, (seed) => {
    const own = setUp(seed, op);
    const { top, graph, prog, type, size, ipus, tiles, group } = own;
    const [shaped, values] = own.addInput(own.shape);
    const data = shaped.flatten();
    const mapping = top.getTileMapping(data);
    const indicesByIPU = range(ipus).map((ipu) =>
      mapping
        .slice(ipu * tiles, (ipu + 1) * tiles)
        .flat()
        .flatMap(([begin, end]) => range(end - begin).map((i) => begin + i))
        .sort((a, b) => a - b),
    );
    const want = own.forEach(values, (rows, member) => {
      const all = own.reduced(rows, member);
      return indicesByIPU.flatMap((indices) => {
        const run = Math.ceil(indices.length / size);
        return range(run).map((i) => all[indices[member * run + i]] ?? (type.size === 8 ? 0n : 0));
      });
    });
    let result = own.addVariable([want.length / values.length]);
    if (own.below(2)) result = gcl.reduceScatterCrossReplica(graph, data, op, prog, ...group);
    else gcl.reduceScatterToDestinationCrossReplica(graph, data, result, op, prog, ...group);
    expect(own.run(result)).toEqual(want);
  }),
);

test("all-gather", () =>
  forSeeds(40, 200, (seed) => {
    const { graph, prog, shape, size, group, below, addInput, addVariable, run, forEach } = setUp(
      seed,
      "LOCAL",
    );
    const [data, values] = addInput(shape);
    let result = addVariable([size, ...shape]);
    if (below(2)) result = gcl.allGatherCrossReplica(graph, data, prog, ...group);
    else
      gcl.allGatherToDestinationCrossReplica(
        graph,
        data,
        below(2) ? result : result.flatten(),
        prog,
        ...group,
      );
    expect(result.shape()).toEqual([size, ...shape]);
    expect(run(result)).toEqual(forEach(values, (rows) => rows.flat()));
  }));

test("all-to-all", () =>
  forSeeds(30, 300, (seed) => {
    const { graph, prog, shape, size, group, addInput, run, forEach } = setUp(seed, "LOCAL");
    const [data, values] = addInput([size, ...shape]);
    const n = product(shape);
    expect(run(gcl.allToAllCrossReplica(graph, data, prog, ...group))).toEqual(
      forEach(values, (rows, own) => rows.flatMap((row) => row.slice(own * n, (own + 1) * n))),
    );
  }));

test("broadcast", () =>
  forSeeds(30, 400, (seed) => {
    const { graph, prog, shape, size, group, below, addInput, run, forEach } = setUp(seed, "LOCAL");
    const [data, values] = addInput(shape);
    const root = below(size);
    const rest = root === 0 ? [...group, "name"] : [group[0], root];
    expect(run(gcl.broadcastCrossReplica(graph, data, prog, ...rest))).toEqual(
      forEach(values, (rows) => rows[root]),
    );
  }));

test.each(OPERATORS)("all-reduce within a replica by %s", (op, salt) =>
  forSeeds(4, 500 + salt, (seed) => {
    const { graph, prog, shape, ipus, addInput, run, reduced } = setUp(seed, op);
    const [data, values] = addInput([ipus, ...shape]);
    const n = product(shape);
    const want = values.flatMap((own) => {
      const rows = range(ipus).map((ipu) => own.slice(ipu * n, (ipu + 1) * n));
      return rows.flatMap((_, ipu) => reduced(rows, ipu));
    });
    expect(run(gcl.allReduceWithinReplica(graph, data, op, prog))).toEqual(want);
  }),
);
