/** The likeliest labellings of a CTC model's output, by a search that keeps a beam of prefixes. */

import { range } from "@emu/poplar/internal";
import { type ModelGraph, type Node, undeclared } from "../../ir/model.js";
import { arithmeticOf } from "../../opx/arithmetic.js";
import { attr, intAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import { castTo, counted, reshaped, sliced, transposed, zeros } from "../../opx/shorthands.js";
import { Literal } from "../../tensors/literal.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { emuOperator } from "../emu-operator.js";
import { checkInRank, checkInShape, integerInput } from "../inputs.js";
import { floatInput } from "./reduction.js";

/** The log-probability of what cannot happen. It is finite, so that no difference of two is NaN. */
const NEVER = -1e30;
const MAX_BEAM = 2 ** 12;

/**
 * What a turn passes to the next. For each prefix, as [batch, beam, 1]: its log-probabilities as ending in a blank and in
 * a label, its length and its last label. Then its labels, padded with −1, and how many it shares with each other prefix.
 */
const STATES = ["endsInBlank", "endsInLabel", "length", "last", "labels", "shared"];

function logSum(nodes: NodeWriter, a: ModelTensor, b: ModelTensor): ModelTensor {
  const { apply, minus, plus } = arithmeticOf(nodes, "float32");
  const [most, least] = [apply("Max", a, b), apply("Min", a, b)];
  return apply("Max", plus(most, apply("Log", plus(apply("Exp", minus(least, most)), 1))), NEVER);
}

/** Takes the states and one step's log-probabilities, as [batch, 1, classes], and gives the next states. */
export const BeamSearchStep = defineOp({
  inputs: STATES.length + 1,
  outputs: STATES.length,
  attributes: { blank: attr.int(0) },
  expand({ attrs: { blank } }, nodes) {
    const [endsInBlank, endsInLabel, length, last, labels, shared, emitted] = nodes.inputs as ModelTensor[];
    const { apply, over, plus, where } = arithmeticOf(nodes, "int32");
    const [[batch, beam, most], classes] = [labels.dims, emitted.dims[2]];
    const across = (t: ModelTensor): ModelTensor => transposed(nodes, t, [0, 2, 1]);
    const spread = (t: ModelTensor): ModelTensor => nodes.add("Expand", [t, nodes.ints([batch, beam, 1])]);
    const both = (...flags: ModelTensor[]): ModelTensor => flags.reduce((a, b) => apply("And", a, b));
    const total = logSum(nodes, endsInBlank, endsInLabel);
    const each = counted(nodes, "int32", classes);
    const longer = plus(where(apply("Equal", each, last), endsInBlank, total), emitted);

    // A prefix that the beam holds already is no new candidate. Rows are parents here, and columns their children.
    const isAlive = apply("Greater", total, NEVER / 2);
    const isParent = both(
      apply("Equal", shared, length),
      apply("Equal", across(length), plus(length, 1)),
      isAlive,
      across(isAlive),
    );
    const steps = spread(across(last));
    const inherited = where(isParent, nodes.add("GatherElements", [longer, steps], { axis: 2 }), NEVER);
    const children = nodes.add(
      "ScatterElements",
      [zeros(nodes, "int32", longer.dims), steps, castTo(nodes, isParent, "int32")],
      { axis: 2, reduction: "add" },
    );
    const staysInBlank = plus(total, sliced(nodes, emitted, blank, blank + 1, 2));
    const staysInLabel = logSum(
      nodes,
      plus(endsInLabel, nodes.add("GatherElements", [spread(emitted), last], { axis: 2 })),
      across(nodes.add("ReduceMax", [inherited, nodes.ints([1])])),
    );

    // In the blank's column, each prefix stays as it is.
    const candidates = where(
      apply("Equal", each, blank),
      logSum(nodes, staysInBlank, staysInLabel),
      where(apply("Equal", children, 0), longer, NEVER),
    );
    const flat = reshaped(nodes, candidates, [batch, beam * classes, 1]);
    const [scores, chosen] = nodes.addMany(2, "TopK", [flat, nodes.ints([beam])], { axis: 1 });
    const source = over(chosen, classes);
    const label = castTo(nodes, apply("Mod", chosen, classes), "int32");
    const taken = (t: ModelTensor): ModelTensor => nodes.add("GatherND", [t, source], { batch_dims: 1 });
    const [stays, oldLength] = [apply("Equal", label, blank), taken(length)];
    const isNew = both(apply("Not", stays), apply("Equal", counted(nodes, "int32", most), oldLength));
    const nextLabels = where(isNew, label, taken(labels));

    // Two prefixes can come to share only the label after those that their sources shared.
    const known = taken(across(taken(shared)));
    const after = nodes.add("GatherElements", [nextLabels, known], { axis: 2 });
    const isShared = both(apply("Equal", after, across(after)), apply("GreaterOrEqual", after, 0));
    return [
      where(stays, taken(staysInBlank), NEVER),
      where(stays, taken(staysInLabel), scores),
      where(stays, oldLength, plus(oldLength, 1)),
      where(stays, taken(last), label),
      nextLabels,
      plus(known, castTo(nodes, isShared, "int32")),
    ];
  },
});

/** The body of the loop over the steps. */
function turnOf(node: Node, blank: number): ModelGraph {
  const named = (part: string): string => `${node.origin}/turn/${part}`;
  const inputs = [...STATES, "emitted"].map(named);
  const outputs = STATES.map((state) => named(`next/${state}`));
  const attributes = new Map([["blank", { kind: "int", value: BigInt(blank) } as const]]);
  return {
    name: named("body"),
    inputs: inputs.map(undeclared),
    outputs: outputs.map(undeclared),
    initializers: new Map(),
    nodes: [{ ...node, ...emuOperator("BeamSearchStep"), inputs, outputs, attributes }],
  };
}

/** Takes log-probabilities of [steps, batch, classes], and lengths. Gives each path's log-probability, length and labels. */
export const CtcBeamSearchDecoder = defineOp({
  inputs: 2,
  outputs: 3,
  signature: { parameters: ["blank", "beam_width", "top_paths", "debug_context:debugContext"] },
  attributes: { blank: attr.int(0), beam_width: attr.int(100), top_paths: attr.int(1) },
  expand(opx, nodes) {
    checkInRank(opx, 0, "log-probabilities", 3);
    const [steps, batch, classes] = opx.inShape(0);
    checkInShape(opx, 1, "lengths", [batch]);
    const blank = intAttribute(opx.attrs, "blank", 0, classes - 1);
    const beam = intAttribute(opx.attrs, "beam_width", 1, MAX_BEAM);
    const paths = intAttribute(opx.attrs, "top_paths", 1, beam);
    const { apply, where } = arithmeticOf(nodes, "float32");
    const lengths = reshaped(nodes, integerInput(nodes, 1, "lengths"), [batch, 1]);
    // Past a sample's end a blank is certain, which changes no path.
    const emitted = where(
      apply("Less", counted(nodes, lengths.type, steps, 2), lengths),
      apply("Max", floatInput(opx, nodes), NEVER),
      where(apply("Equal", counted(nodes, "int32", classes), blank), 0, NEVER),
    );
    const start = (type: "float32" | "int32", width: number, first: number, others = first): ModelTensor => {
      const column = Literal.of(type, [beam, 1], range(beam).fill(others).with(0, first));
      return nodes.add("Expand", [nodes.constant(column), nodes.ints([batch, beam, width])]);
    };
    const [endsInBlank, endsInLabel, length, , labels] = nodes.addMany(
      STATES.length,
      "Scan",
      [
        start("float32", 1, 0, NEVER),
        start("float32", 1, NEVER),
        start("int32", 1, 0),
        start("int32", 1, blank),
        start("int32", steps + 1, -1),
        start("int32", beam, 0),
        reshaped(nodes, emitted, [steps, batch, 1, classes]),
      ],
      { body: { kind: "graph", value: turnOf(opx.devicex.node, blank) }, num_scan_inputs: 1 },
    );
    const total = logSum(nodes, endsInBlank, endsInLabel);
    const likelihood = castTo(
      nodes,
      where(apply("Greater", total, NEVER / 2), total, -Infinity),
      opx.inType(0),
    );
    const best = (t: ModelTensor): ModelTensor => sliced(nodes, t, 0, paths, 1);
    return [
      ...[likelihood, castTo(nodes, length, "uint32")].map((t) => reshaped(nodes, best(t), [batch, paths])),
      castTo(nodes, apply("Max", sliced(nodes, best(labels), 0, steps, 2), 0), "uint32"),
    ];
  },
});
