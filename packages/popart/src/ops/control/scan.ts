import { concat, type Sequence, type Tensor } from "@emu/poplar";
import { checkInteger, range, show } from "@emu/poplar/internal";
import { type AttributesOf, attr, intAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { normalizeAxis, type Opx } from "../../opx/opx.js";
import type { DataType } from "../../tensors/data-type.js";
import { mismatch } from "../inputs.js";
import { checkOutputCount, Iteration } from "./iteration.js";

const attributes = {
  body: attr.graph().required(),
  num_scan_inputs: attr.int().required(),
  scan_input_axes: attr.ints([]),
  scan_input_directions: attr.ints([]),
  scan_output_axes: attr.ints([]),
  scan_output_directions: attr.ints([]),
  /** Opset 8's name for `scan_input_directions`. */
  directions: attr.ints(),
};
type ScanOpx = Opx<AttributesOf<typeof attributes>>;

interface Typed {
  readonly tensor: Tensor;
  readonly type: DataType;
}

/** Scans `inputs`, the states and then the sequences, and returns the last states and then the scan outputs. */
function scan(opx: ScanOpx, prog: Sequence, inputs: readonly Typed[]): Typed[] {
  const { attrs } = opx;
  const numStates = inputs.length - attrs.num_scan_inputs;
  const sequences = inputs.slice(numStates).map(({ tensor }, i) => {
    const rolled = tensor.dimRoll(normalizeAxis(attrs.scan_input_axes[i] ?? 0, tensor.rank()));
    return (attrs.directions ?? attrs.scan_input_directions)[i] ? rolled.reverse(0) : rolled;
  });
  const lengths = sequences.map((sequence) => sequence.dim(0));
  if (new Set(lengths).size > 1) throw mismatch(`Its scan inputs differ in length: ${show(lengths)}.`);

  const iteration = new Iteration(opx, prog);
  const states = inputs.slice(0, numStates).map(({ tensor }) => opx.cloneNcopy(prog, tensor, "state"));
  // PopART's entries keep the scanned axis, and its outputs are joined along theirs instead of stacked.
  const keepsAxes = opx.popartRules && opx.opset > 8;
  const entries = sequences.map((sequence, i) => {
    const entry = iteration.entryOf(sequence);
    return keepsAxes ? entry.expand([normalizeAxis(attrs.scan_input_axes[i] ?? 0, sequence.rank())]) : entry;
  });
  const operands = [...states, ...entries];
  const results = iteration.run(
    attrs.body,
    operands.map((operand, i) => opx.devicex.fromTensor(operand, inputs[i].type)),
  );
  const stacks = results.slice(numStates).map(({ tensor }, i) => {
    const stack = iteration.collect(tensor, lengths[0]);
    const ordered = attrs.scan_output_directions[i] ? stack.reverse(0) : stack;
    const axis = normalizeAxis(attrs.scan_output_axes[i] ?? 0, (keepsAxes ? tensor : stack).rank());
    return keepsAxes ? ordered.dimRoll(0, axis).flatten(axis, axis + 2) : ordered.dimRoll(0, axis);
  });
  iteration.advance(
    states,
    results.map(({ tensor }) => tensor),
  );
  iteration.repeat(lengths[0]);
  return [...states, ...stacks].map((tensor, i) => ({ tensor, type: results[i].type }));
}

/** In opset 8 every tensor has a batch dimension, and the first input may give each entry's length. */
function scanBatches(opx: ScanOpx, prog: Sequence, inputs: readonly Typed[]): Typed[] {
  const numStates = inputs.length - opx.attrs.num_scan_inputs;
  const [batches, longest] = inputs[numStates].tensor.shape();
  checkInteger("Its batch size", batches, 1, 2 ** 12, "limit-exceeded");
  const entries = range(batches).map((b) => {
    const length = opx.hasInput(0) ? opx.getInInts(0)[b] : longest;
    const entry = inputs.map(({ tensor, type }, i) => ({
      tensor: i < numStates ? tensor.at(b) : tensor.at(b).slice(0, length),
      type,
    }));
    return scan(opx, prog, entry).map(({ tensor, type }, i) => {
      const padded =
        i < numStates
          ? tensor
          : concat(tensor, opx.getConst(type, tensor.shape().with(0, longest - length), 0));
      return { tensor: padded.expand([0]), type };
    });
  });
  return entries[0].map(({ type }, i) => ({ tensor: concat(entries.map((entry) => entry[i].tensor)), type }));
}

export const scanOp = defineOp({
  since: 8,
  inputs: [1, Infinity],
  outputs: [1, Infinity],
  attributes,
  countOutputs: ({ body }) => body?.outputs.length,
  grow(opx, prog) {
    const isBatched = opx.opset === 8;
    const inputs = range(opx.numInputs())
      .slice(isBatched ? 1 : 0)
      .map((index) => ({ tensor: opx.getInTensor(index), type: opx.inType(index) }));
    const least = Math.max(1, inputs.length - opx.numOutputs());
    intAttribute(opx.attrs, "num_scan_inputs", least, inputs.length);
    checkOutputCount(opx.attrs.body, opx.numOutputs());
    for (const [i, { tensor, type }] of (isBatched ? scanBatches : scan)(opx, prog, inputs).entries())
      opx.setOutTensor(i, tensor, type);
  },
});
