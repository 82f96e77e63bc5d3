import { PoplarError, type Tensor } from "@emu/poplar";
import { checkInteger, MAX_ELEMENTS, range, show } from "@emu/poplar/internal";
import { expr, map, sequenceSlice, zero } from "@emu/popops";
import { attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { mismatch } from "../inputs.js";
import { asUnsigned } from "../sequence-slice.js";
import { checkOutputCount, Iteration } from "./iteration.js";

/**
 * Runs `callback` on packed sequences, `callbackBatchSize` at a time, each padded with zeros to its longest
 * length, and packs the results. The inputs are each (data, offsets, lengths), then the result's offsets and lengths.
 */
export const packedDataBlockOp = defineOp({
  signature: {
    name: "packedDataBlock",
    parameters: [
      "maxSequenceLengths",
      "resultSize",
      "callbackBatchSize",
      "callback",
      "debugName:debugContext",
    ],
  },
  inputs: [5, Infinity],
  attributes: {
    maxSequenceLengths: attr.ints().required(),
    resultSize: attr.int().required(),
    callbackBatchSize: attr.int(1),
    callback: attr.graph().required(),
  },
  grow(opx, prog) {
    const { maxSequenceLengths, resultSize, callbackBatchSize: batch, callback } = opx.attrs;
    const graph = opx.graph();
    if (opx.numInputs() !== 3 * maxSequenceLengths.length + 2)
      throw new PoplarError(
        "argument-count",
        `It needs three inputs for each of the maxSequenceLengths ${show(maxSequenceLengths)}, and two for its result, but has ${opx.numInputs()}.`,
      );
    checkOutputCount(callback, 1);
    const [count = 0] = opx.inShape(1);
    if (
      count %
        checkInteger(
          "Its callbackBatchSize",
          batch,
          1,
          Math.min(count, MAX_ELEMENTS),
          "invalid-attribute",
        ) !==
      0
    )
      throw new PoplarError(
        "invalid-attribute",
        `Its callbackBatchSize, ${batch}, must divide its ${count} sequences.`,
      );

    const iteration = new Iteration(opx, prog);
    const { body } = iteration;
    /** This turn's offsets and lengths, from inputs `first` and `first + 1`; and where its padded sequences start. */
    const windowOf = (
      first: number,
      longest: number,
    ): { packed: Tensor; lengths: Tensor; padded: Tensor } => {
      const [packed, lengths] = [first, first + 1].map((index) =>
        iteration.entryOf(asUnsigned(opx.getInTensor(index)).reshape([count / batch, batch])),
      );
      return {
        packed,
        // A sequence that is too long is cut, so that it cannot run into the next.
        lengths: map(
          graph,
          expr.Min(expr._1, expr.Const(longest)),
          [lengths],
          body,
          opx.debugContext("lengths"),
        ),
        padded: opx.getConst(
          "uint32",
          [batch],
          range(batch).map((i) => i * longest),
        ),
      };
    };

    const inputs = maxSequenceLengths.map((longest, i) => {
      const [type, row] = [opx.inType(3 * i), opx.inShape(3 * i).slice(1)];
      const unpacked = opx.addVariable(type, [batch * longest, ...row], "unpacked");
      const { packed, lengths, padded } = windowOf(3 * i + 1, longest);
      sequenceSlice(
        graph,
        opx.getInTensor(3 * i),
        unpacked,
        lengths,
        packed,
        padded,
        true,
        body,
        opx.debugContext("unpack"),
      );
      return opx.devicex.fromTensor(unpacked.reshape([batch, longest, ...row]), type);
    });
    const [{ tensor, type }] = iteration.run(callback, inputs);
    if (tensor.rank() < 2 || tensor.dim(0) !== batch)
      throw mismatch(`Its callback must return ${batch} sequences, but returns ${tensor}.`);
    const result = opx.addVariable(type, [resultSize, ...tensor.shape().slice(2)], "result");
    zero(graph, result, prog, opx.debugContext("result"));
    const { packed, lengths, padded } = windowOf(opx.numInputs() - 2, tensor.dim(1));
    sequenceSlice(
      graph,
      tensor.flatten(0, 2),
      result,
      lengths,
      padded,
      packed,
      false,
      body,
      opx.debugContext("pack"),
    );
    iteration.advance([], []);
    iteration.repeat(count / batch);
    opx.setOutTensor(0, result, type);
  },
});
