/** Sequences and optionals whose lengths are known while compiling. The analysis passes their items around, and no node is left. */

import { PoplarError } from "@emu/poplar";
import { checkInteger, product, range, show } from "@emu/poplar/internal";
import {
  boundedAxesOf,
  type Container,
  checkIsTensor,
  containerOf,
  describeKind,
  isBounded,
  isContainer,
  refusal,
} from "../ir/compound.js";
import type { TypedTensor } from "../ir/typed.js";
import { attr } from "../opx/attributes.js";
import { defineOp } from "../opx/definition.js";
import type { NodeWriter } from "../opx/node-writer.js";
import { normalizeAxis, type Opx } from "../opx/opx.js";
import { type ModelTensor, sameType, showType } from "../tensors/model-tensor.js";
import { checkOutputCount } from "./control/iteration.js";
import { mismatch } from "./inputs.js";

/** Each item is a tensor of its own. */
const MAX_ITEMS = 2 ** 14;

function holds(value: ModelTensor | undefined, kind: Container["kind"]): value is Container {
  return isContainer(value) && value.kind === kind;
}

function itemsOf(nodes: NodeWriter): readonly ModelTensor[] {
  const input = nodes.input(0);
  if (holds(input, "sequence")) return input.items;
  const what = isContainer(input) ? describeKind(input) : `the tensor ${showType(input)}`;
  throw new PoplarError("type-mismatch", `Its first input must be a sequence, but is ${what}.`);
}

function sequenceOf(opx: Opx<unknown>, items: readonly ModelTensor[]): Container {
  checkInteger("The length of its sequence", items.length, 0, MAX_ITEMS, "limit-exceeded");
  for (const item of items) {
    checkIsTensor((item as TypedTensor).name, item);
    if (item.type !== items[0].type)
      throw new PoplarError(
        "type-mismatch",
        `A sequence holds tensors of one type, but is given ${items[0].type} and ${item.type}.`,
      );
  }
  return containerOf("sequence", opx.devicex.node.origin, items);
}

/** Input `index`, which names one of `places` in a sequence of `length`, counted from the start. By default, the last. */
function positionOf(opx: Opx<unknown>, index: number, length: number, places = length): number {
  const given = opx.hasInput(index) ? opx.getInInts(index) : [places - 1];
  const [position] = given;
  if (given.length === 1 && position >= -length && position < places && places > 0)
    return position < 0 ? position + length : position;
  throw new PoplarError(
    "invalid-index",
    `A sequence of ${length} tensors has no position ${show(given.length === 1 ? position : given)}.`,
  );
}

function joined(nodes: NodeWriter, items: readonly ModelTensor[], axis: number, isNew: boolean): ModelTensor {
  const parts = isNew ? items.map((item) => nodes.add("Unsqueeze", [item, nodes.ints([axis])])) : items;
  return nodes.add("Concat", parts, { axis });
}

function splitSizes(opx: Opx<unknown>, length: number): number[] {
  const size = opx.hasInput(1)
    ? checkInteger("Its split", opx.getInInts(1)[0], 1, Number.MAX_SAFE_INTEGER)
    : 1;
  const count = checkInteger(
    "The length of its sequence",
    Math.ceil(length / size),
    0,
    MAX_ITEMS,
    "limit-exceeded",
  );
  return range(count).map((i) => Math.min(size, length - i * size));
}

const SEQUENCE = { since: 11, takes: "containers" } as const;
const OPTIONAL = { since: 15, takes: "containers" } as const;

export const containerOps = {
  SequenceEmpty: defineOp({
    ...SEQUENCE,
    inputs: 0,
    attributes: { dtype: attr.typeCode() },
    expand: (opx) => [sequenceOf(opx, [])],
  }),

  SequenceConstruct: defineOp({
    ...SEQUENCE,
    inputs: [1, Infinity],
    expand: (opx, nodes) => [
      sequenceOf(
        opx,
        nodes.inputs.map((_, index) => nodes.input(index)),
      ),
    ],
  }),

  SequenceLength: defineOp({
    ...SEQUENCE,
    expand: (_, nodes) => [nodes.scalar("int64", itemsOf(nodes).length)],
  }),

  SequenceAt: defineOp({
    ...SEQUENCE,
    inputs: 2,
    expand(opx, nodes) {
      const [items, position] = [itemsOf(nodes), nodes.input(1)];
      // Among items of one shape, the tiles can pick.
      const areAlike =
        items.length > 0 && items.every((item) => !isBounded(item) && sameType(item, items[0]));
      if (!areAlike || product(position.dims) !== 1 || opx.getInConstant(1))
        return [items[positionOf(opx, 1, items.length)]];
      return [
        nodes.add("Gather", [
          joined(nodes, items, 0, true),
          nodes.add("Reshape", [position, nodes.ints([])]),
        ]),
      ];
    },
  }),

  SequenceInsert: defineOp({
    ...SEQUENCE,
    inputs: [2, 3],
    expand(opx, nodes) {
      const items = itemsOf(nodes);
      const position = positionOf(opx, 2, items.length, items.length + 1);
      return [sequenceOf(opx, items.toSpliced(position, 0, nodes.input(1)))];
    },
  }),

  SequenceErase: defineOp({
    ...SEQUENCE,
    inputs: [1, 2],
    expand(opx, nodes) {
      const items = itemsOf(nodes);
      return [sequenceOf(opx, items.toSpliced(positionOf(opx, 1, items.length), 1))];
    },
  }),

  SplitToSequence: defineOp({
    since: 11,
    takes: "bounded",
    inputs: [1, 2],
    attributes: { axis: attr.int(0), keepdims: attr.int(1) },
    expand(opx, nodes) {
      const x = nodes.input(0);
      const axis = normalizeAxis(opx.attrs.axis, x.dims.length);
      const count = opx.hasInput(1) && opx.inShape(1).length > 0 ? product(opx.inShape(1)) : undefined;
      if (count === undefined && boundedAxesOf(x).includes(axis))
        throw refusal(x, "but the length of a sequence must be known while compiling", axis);
      const sizes = count === undefined ? nodes.ints(splitSizes(opx, x.dims[axis])) : nodes.input(1);
      const length = checkInteger(
        "The length of its sequence",
        product(sizes.dims),
        0,
        MAX_ITEMS,
        "limit-exceeded",
      );
      const parts = length > 0 ? nodes.addMany(length, "Split", [x, sizes], { axis }) : [];
      const keepsAxis = opx.hasInput(1) || opx.attrs.keepdims !== 0;
      return [
        sequenceOf(
          opx,
          keepsAxis ? parts : parts.map((part) => nodes.add("Squeeze", [part, nodes.ints([axis])])),
        ),
      ];
    },
  }),

  ConcatFromSequence: defineOp({
    ...SEQUENCE,
    attributes: { axis: attr.int().required(), new_axis: attr.int(0) },
    expand({ attrs }, nodes) {
      const items = itemsOf(nodes);
      if (items.length > 0) return [joined(nodes, items, attrs.axis, attrs.new_axis !== 0)];
      throw mismatch("Its sequence is empty, so its output has no shape.");
    },
  }),

  SequenceMap: defineOp({
    ...SEQUENCE,
    since: 17,
    inputs: [1, Infinity],
    outputs: [1, Infinity],
    attributes: { body: attr.graph().required() },
    countOutputs: ({ body }) => body?.outputs.length,
    expand(opx, nodes) {
      const { length } = itemsOf(nodes);
      checkOutputCount(opx.attrs.body, opx.numOutputs());
      const inputs = nodes.inputs.map((_, index) => nodes.input(index));
      const lengths = inputs.filter(isContainer).map(({ items }) => items.length);
      if (lengths.some((other) => other !== length))
        throw mismatch(`Its sequences differ in length: ${show(lengths)}.`);
      const results = range(length).map((i) =>
        nodes.inline(
          opx.attrs.body,
          inputs.map((input) => (isContainer(input) ? input.items[i] : input)),
        ),
      );
      return range(opx.numOutputs()).map((output) =>
        sequenceOf(
          opx,
          results.map((result) => result[output]),
        ),
      );
    },
  }),

  Optional: defineOp({
    ...OPTIONAL,
    inputs: [0, 1],
    expand: (opx, nodes) => [
      containerOf("optional", opx.devicex.node.origin, opx.hasInput(0) ? [nodes.input(0)] : []),
    ],
  }),

  OptionalHasElement: defineOp({
    ...OPTIONAL,
    inputs: [0, 1],
    expand(_, nodes) {
      const [input] = nodes.inputs;
      return [
        nodes.scalar("bool", holds(input, "optional") ? input.items.length : Number(input !== undefined)),
      ];
    },
  }),

  OptionalGetElement: defineOp({
    ...OPTIONAL,
    expand(_, nodes) {
      const input = nodes.input(0);
      const [item] = holds(input, "optional") ? input.items : [input];
      if (item) return [item];
      throw new PoplarError(
        "invalid-argument",
        "Its optional is empty. Test it with OptionalHasElement first.",
      );
    },
  }),
};
