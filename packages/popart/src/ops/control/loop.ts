import { LONGLONG, PoplarError, RepeatWhileTrue, Sequence, type Tensor } from "@emu/poplar";
import { product, range } from "@emu/poplar/internal";
import { cast, expr, map } from "@emu/popops";
import { type AttributesOf, attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import type { Opx } from "../../opx/opx.js";
import { fromOnnxCode } from "../../tensors/data-type.js";
import { Literal } from "../../tensors/literal.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { givenInputs, mismatch } from "../inputs.js";
import { checkOutputCount, Iteration } from "./iteration.js";

const IN = { tripCount: 0, condition: 1, firstCarried: 2 } as const;
/** A loop whose shapes vary is written out turn by turn. */
const MAX_UNROLLED = 1024;

const attributes = { body: attr.graph().required() };
type LoopOpx = Opx<AttributesOf<typeof attributes>>;

function carriedInputs(opx: LoopOpx): number[] {
  return range(opx.numInputs()).slice(IN.firstCarried);
}

function tripCount(opx: LoopOpx): number {
  return opx.hasInput(IN.tripCount) ? Math.max(0, opx.getInInts(IN.tripCount)[0]) : Infinity;
}

/** The counter and the condition have one element, but some bodies declare them as vectors. */
function scalarShape(opx: LoopOpx, input: number): number[] {
  return opx.attrs.body.inputs[input]?.dims?.map(() => 1) ?? [];
}

function checkLoop(opx: LoopOpx): void {
  checkOutputCount(opx.attrs.body, 1 + opx.numOutputs());
  if (opx.numOutputs() < carriedInputs(opx).length)
    throw new PoplarError("argument-count", "It needs an output for each tensor that it carries.");
  const controls = givenInputs(opx, [IN.tripCount, IN.condition]);
  if (controls.some((index) => product(opx.inShape(index)) !== 1))
    throw mismatch("Its trip count and its condition must be one element each.");
}

function growWhile(opx: LoopOpx, prog: Sequence, iteration: Iteration, condition: Tensor): void {
  const { And, Cast, Lt, _1, _2, _3 } = expr;
  const test = new Sequence();
  const operands = [condition.reshape([1]), iteration.counter];
  if (opx.hasInput(IN.tripCount)) operands.push(opx.getInTensor(IN.tripCount).reshape([1]));
  const goesOn = opx.hasInput(IN.tripCount)
    ? map(
        opx.graph(),
        And(_1, Lt(Cast(_2, LONGLONG), Cast(_3, LONGLONG))),
        operands,
        test,
        opx.debugContext("test"),
      )
    : condition;
  prog.add(new RepeatWhileTrue(test, goesOn, iteration.body, opx.debugContext()));
}

function growOnTiles(opx: LoopOpx, prog: Sequence): void {
  checkLoop(opx);
  const iteration = new Iteration(opx, prog);
  const carried = carriedInputs(opx);
  const states = carried.map((index) => opx.cloneNcopy(prog, opx.getInTensor(index), "carried"));
  const initial = opx.getOptionalInTensor(IN.condition) ?? opx.getConst("bool", [], 1);
  const condition = opx.cloneNcopy(prog, initial, "condition").reshape(scalarShape(opx, IN.condition));
  const turn = cast(opx.graph(), iteration.counter, LONGLONG, iteration.body, opx.debugContext("counter"));
  const [goesOn, ...results] = iteration.run(opx.attrs.body, [
    opx.devicex.fromTensor(turn.reshape(scalarShape(opx, IN.tripCount)), "int64"),
    opx.devicex.fromTensor(condition, "bool"),
    ...states.map((state, i) => opx.devicex.fromTensor(state, opx.inType(carried[i]))),
  ]);

  // The body's condition counts even where the node has none among its inputs, as in other runtimes.
  const canBreak = !goesOn.tensor.intersectsWith(condition) && goesOn.constant?.first() !== 1;
  const starts = !opx.hasInput(IN.condition) || opx.getInConstant(IN.condition)?.first() === 1;
  if (starts && !canBreak && !opx.hasInput(IN.tripCount))
    throw new PoplarError(
      "invalid-model",
      "It has no trip count, and its condition never changes, so it would never end.",
    );
  const scans = range(results.length).filter((i) => i >= states.length && opx.hasOutput(i));
  let count: number | undefined;
  if (scans.length > 0) {
    if (canBreak || !opx.hasInput(IN.tripCount))
      throw new PoplarError(
        "data-dependent-shape",
        "The length of its scan outputs depends on when its condition stops it.",
      );
    count = !opx.hasInput(IN.condition) || opx.getInValue(IN.condition).first() ? tripCount(opx) : 0;
    for (const i of scans) opx.setOutTensor(i, iteration.collect(results[i].tensor, count), results[i].type);
  }
  const next = states.map((_, i) => results[i].tensor);
  iteration.advance(
    canBreak ? [...states, condition] : states,
    canBreak ? [...next, goesOn.tensor.reshape(condition.shape())] : next,
  );
  if (count === undefined) growWhile(opx, prog, iteration, condition);
  else iteration.repeat(count);
  for (const [i, state] of states.entries()) opx.setOutTensor(i, state, opx.inType(carried[i]));
}

/** The body's inputs for one turn that is written out. */
function turnInputs(
  opx: LoopOpx,
  nodes: NodeWriter,
  turn: number,
  carried: readonly ModelTensor[],
): ModelTensor[] {
  return [
    nodes.constant(Literal.of("int64", scalarShape(opx, IN.tripCount), [turn])),
    nodes.constant(Literal.of("bool", scalarShape(opx, IN.condition), [1])),
    ...carried,
  ];
}

/** Output `index` of a loop that takes no turn: no entries, of the kind that a first turn would give. */
function emptyScan(opx: LoopOpx, nodes: NodeWriter, index: number, carried: readonly ModelTensor[]): Literal {
  const entry = nodes.typesOf(opx.attrs.body, turnInputs(opx, nodes, 0, carried))?.[1 + index];
  if (entry) return Literal.of(entry.type, [0, ...entry.dims], []);
  // A body that never runs need not suit these shapes.
  const { typeCode, dims = [] } = opx.attrs.body.outputs[1 + index];
  const type = typeCode === 0 ? "float32" : fromOnnxCode("Its scan output", typeCode);
  return Literal.of(type, [0, ...dims.map((dim) => (typeof dim === "number" ? dim : 0))], []);
}

function stack(nodes: NodeWriter, entries: readonly ModelTensor[]): ModelTensor {
  const axes = nodes.constant(Literal.of("int64", [1], [0]));
  const rows = entries.map((entry) => nodes.add("Unsqueeze", [entry, axes]));
  return nodes.add("Concat", rows, { axis: 0 });
}

function unroll(opx: LoopOpx, nodes: NodeWriter): (ModelTensor | undefined)[] {
  checkLoop(opx);
  const count = tripCount(opx);
  let carried = carriedInputs(opx).map((index) => nodes.input(index));
  const scans = range(opx.numOutputs() - carried.length).map((): ModelTensor[] => []);
  let condition = nodes.inputs[IN.condition];
  for (let turn = 0; turn < count && (!condition || nodes.valueOf(condition).first()); turn++) {
    if (turn === MAX_UNROLLED)
      throw new PoplarError(
        "limit-exceeded",
        `It is unrolled, since a shape or a slice follows its turn or its condition, and is past the limit of ${MAX_UNROLLED} turns. Use Scan, or Gather in a Loop with only a trip count.`,
      );
    const [goesOn, ...results] = nodes.inline(opx.attrs.body, turnInputs(opx, nodes, turn, carried));
    condition = goesOn;
    carried = results.splice(0, carried.length);
    for (const [i, result] of results.entries()) scans[i].push(result);
  }
  const stacks = scans.map((entries, i) => {
    const index = carried.length + i;
    if (!opx.hasOutput(index)) return undefined;
    return entries.length > 0 ? stack(nodes, entries) : nodes.constant(emptyScan(opx, nodes, index, carried));
  });
  return [...carried, ...stacks];
}

export const loopOp = defineOp({
  inputs: [0, Infinity],
  outputs: [1, Infinity],
  attributes,
  countOutputs: ({ body }) => body && body.outputs.length - 1,
  takes: "containers",
  grow: growOnTiles,
  expand: unroll,
});
