/** Connectionist temporal classification. */

import { ctcLikelihood } from "@emu/popnn/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { arithmeticOf } from "../../opx/arithmetic.js";
import { attr, intAttribute, invalidAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import { castTo, counted, reshaped } from "../../opx/shorthands.js";
import { fromOnnxCode, isFloat } from "../../tensors/data-type.js";
import { uniformLiteral } from "../../tensors/literal.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { emuOperator } from "../emu-operator.js";
import { checkInRank, checkInShape, commonType, integerInput } from "../inputs.js";
import { spreadZeros } from "../partial-gradients.js";
import { reduced, reduction } from "./reduction.js";

const LIKELIHOOD = emuOperator("CtcLikelihood");

/** Each target's log-likelihood. The second output is that output's gradient by the emissions. */
export const CtcLikelihood = defineOp({
  inputs: 4,
  outputs: [1, 2],
  grow(opx, prog) {
    const [emissions, classes, inputLengths, targetLengths] = opx.getInTensors();
    const lattice = { emissions, classes, inputLengths, targetLengths };
    const debug = new PoplibsOpDebugInfo(opx.graph(), opx.debugContext(), "ctcLikelihood", lattice);
    return ctcLikelihood(opx.graph(), lattice, opx.hasOutput(1), prog, debug);
  },
  inTraining: (opx, nodes) => (opx.hasOutput(1) ? undefined : nodes.addMany(2, LIKELIHOOD, nodes.inputs)),
  gradient: ({ dy, output, nodes, times }) => [times(output(1), reshaped(nodes, dy, [...dy.dims, 1]))],
});

/** The labels of each target, with a blank on both sides of each. What lies past a target's length becomes blank too. */
function statesOf(nodes: NodeWriter, targets: ModelTensor, lengths: ModelTensor, blank: number): ModelTensor {
  const { apply, where } = arithmeticOf(nodes, "int32");
  const [batch, most] = targets.dims;
  const isLabel = apply("Less", counted(nodes, "int32", most), reshaped(nodes, lengths, [batch, 1]));
  const blanks = (...dims: number[]): ModelTensor => nodes.constant(uniformLiteral("int32", dims, blank));
  const labels = reshaped(nodes, where(isLabel, targets, blank), [batch, most, 1]);
  const pairs = reshaped(nodes, nodes.add("Concat", [labels, blanks(batch, most, 1)], { axis: 2 }), [
    batch,
    2 * most,
  ]);
  return nodes.add("Concat", [blanks(batch, 1), pairs], { axis: 1 });
}

/** The second output is the gradient of each sample's own loss by the log-probabilities. */
export const Ctc = defineOp({
  signature: { parameters: ["reduction", "blank", "outDataType", "zeroInfinity"] },
  inputs: 4,
  outputs: [1, 2],
  attributes: {
    reduction,
    blank: attr.int(0),
    outDataType: attr.int(0),
    zeroInfinity: attr.int(0),
    /** A hint to PopLibs' planner. */
    enableReducedClassesInLabel: attr.int(0),
  },
  expand(opx, nodes) {
    const { attrs } = opx;
    const { apply, over, where } = arithmeticOf(nodes, "float32");
    const inType = commonType(opx, "floats", [0]);
    const type = attrs.outDataType ? fromOnnxCode("Its output", attrs.outDataType) : inType;
    if (!isFloat(type)) throw invalidAttribute("outDataType", `must be a type of floats, but is ${type}.`);
    checkInRank(opx, 0, "log-probabilities", 3);
    const [steps, batch, classes] = opx.inShape(0);
    const blank = intAttribute(attrs, "blank", 0, classes - 1);
    const [targets, inputLengths, targetLengths] = ["targets", "input lengths", "target lengths"].map(
      (name, i) => {
        checkInShape(opx, i + 1, name, i === 0 ? [batch, undefined] : [batch]);
        return castTo(nodes, integerInput(nodes, i + 1, name), "int32");
      },
    );

    const states = statesOf(nodes, targets, targetLengths, blank);
    const indices = nodes.add("Expand", [states, nodes.ints([steps, ...states.dims])]);
    const emissions = castTo(
      nodes,
      nodes.add("GatherElements", [nodes.input(0), indices], { axis: 2 }),
      "float32",
    );
    const operands = [emissions, states, inputLengths, targetLengths];
    const [likelihoods, shares] = nodes.addMany(opx.hasOutput(1) ? 2 : 1, LIKELIHOOD, operands);
    const all = apply("Neg", likelihoods);
    const losses = attrs.zeroInfinity ? where(apply("IsInf", all), 0, all) : all;
    const labels = apply("Max", castTo(nodes, targetLengths, "float32"), 1);
    const terms = attrs.reduction === "Mean" ? over(losses, labels) : losses;
    const gradient =
      shares &&
      nodes.add(
        "ScatterElements",
        [spreadZeros(nodes, "float32", opx.inShape(0)), indices, apply("Neg", shares)],
        {
          axis: 2,
          reduction: "add",
        },
      );
    return [reduced(nodes, terms, attrs.reduction), gradient].map((t) => t && castTo(nodes, t, type));
  },
});
