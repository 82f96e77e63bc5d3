/** The operators that cross replicas. */
import {
  allGatherCrossReplica,
  allReduceCrossReplica,
  allReduceToDestinationCrossReplica,
  type CollectiveOperator,
  CommGroup,
  reduceScatterCrossReplica,
} from "@emu/gcl";
import { Copy, concat, type Sequence, type Tensor } from "@emu/poplar";
import { checkInteger, product, range, show } from "@emu/poplar/internal";
import { mapTensorLinearly } from "@emu/poputil";
import { GRAPHCORE_DOMAIN } from "../../ir/model.js";
import type { Term } from "../../opx/arithmetic.js";
import { AttributeSpec, type AttributesOf, attr, invalidAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { Backward, Gradients } from "../../opx/gradient.js";
import type { Opx } from "../../opx/opx.js";
import { castTo, reshaped, sliced } from "../../opx/shorthands.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { isNarrowFloat } from "../../tensors/narrow-floats.js";
import { convert } from "../elementwise/declare.js";

/** PopART's names, in the order of their numbers, with GCL's. */
export const COLLECTIVE_OPERATORS = {
  Add: "ADD",
  Mean: "MEAN",
  Mul: "MUL",
  Min: "MIN",
  Max: "MAX",
  LogicalAnd: "LOGICAL_AND",
  LogicalOr: "LOGICAL_OR",
  SquareAdd: "SQUARE_ADD",
  Local: "LOCAL",
} as const satisfies Record<string, CollectiveOperator>;
export type CollectiveOperatorName = keyof typeof COLLECTIVE_OPERATORS;

/** In the order of their numbers. In the last, each replica is alone. */
export const GROUP_TYPES = ["ALL", "CONSECUTIVE", "ORTHOGONAL", "NONE"] as const;

const GROUP = {
  /** The type's number, and the size. */
  __collectiveCommGroup: attr.ints(),
  /** The number of replicas, the stride and the size. */
  __collectiveReplicaGrouping: attr.ints(),
};
const REDUCING = {
  __collectiveOperator: new AttributeSpec<number>("int", 0, { choices: Object.keys(COLLECTIVE_OPERATORS) }),
  ...GROUP,
};
type Grouped = Partial<AttributesOf<typeof GROUP>>;
type Reducing = AttributesOf<typeof REDUCING>;

function groupOf({
  __collectiveCommGroup: pair = [],
  __collectiveReplicaGrouping: triple = [],
}: Grouped): CommGroup {
  if (triple.length > 0) {
    if (triple.length === 3 && pair.length === 0 && triple.every((value) => value >= 1))
      return new CommGroup("CONSECUTIVE", triple[2], triple[1]);
    throw invalidAttribute(
      "__collectiveReplicaGrouping",
      `must be the number of replicas, a stride and a size, with no __collectiveCommGroup beside it, but is ${show(triple)}.`,
    );
  }
  const type = pair.length === 0 ? "ALL" : pair.length === 2 && GROUP_TYPES[pair[0]];
  if (type === "ALL") return new CommGroup();
  if (type === "NONE") return new CommGroup("CONSECUTIVE", 1);
  if (type && pair[1] >= 1) return new CommGroup(type, pair[1]);
  throw invalidAttribute(
    "__collectiveCommGroup",
    `must be a type from 0 to 3 (All, Consecutive, Orthogonal, None) and a size, but is ${show(pair)}.`,
  );
}

/** The fewest replicas that a node's group divides, unless the group is all of them. */
function spanOf(attrs: Grouped): number | undefined {
  const { type, replicaGroupSize, replicaGroupStride } = groupOf(attrs);
  return type === "ALL" ? undefined : replicaGroupSize * replicaGroupStride;
}

function operatorOf({ __collectiveOperator: code }: Reducing): CollectiveOperator {
  const operators = Object.values(COLLECTIVE_OPERATORS);
  return operators[
    checkInteger("Its __collectiveOperator", code, 0, operators.length - 1, "invalid-attribute")
  ];
}

/** The tiles hold the narrow floats as floats, so a result must still be rounded. */
function setReduced(opx: Opx<Reducing>, result: Tensor): void {
  const type = opx.inType(0);
  if (isNarrowFloat(type)) opx.setOutExpr(0, ([x]) => convert(x, type), [result], type);
  else opx.setOutTensor(0, result);
}

/** GCL cuts each IPU's elements apart, but the model's shapes cannot depend on where its tensors lie. */
function onOneIpu(opx: Opx<Reducing>, flat: Tensor, prog: Sequence): Tensor {
  const graph = opx.graph();
  const target = graph.getTarget();
  if (target.getNumIPUs() === 1) return flat;
  const copy = graph.addVariable(flat.elementType(), flat.shape(), opx.debugContext("input"));
  mapTensorLinearly(graph.createVirtualGraph(0, target.getTilesPerIPU()), copy);
  prog.add(new Copy(flat, copy, opx.debugContext("input")));
  return copy;
}

/** Adds a collective in the group of the node that is differentiated. */
function across(
  node: Backward<unknown>,
  type: string,
  t: ModelTensor,
  operator?: CollectiveOperatorName,
): ModelTensor {
  const attributes = { ...node.own(...Object.keys(GROUP)), __collectiveOperator: operator };
  return node.add({ domain: GRAPHCORE_DOMAIN, type, opset: 1 }, [t], attributes);
}

/** `dy` is the gradient of the whole reduction, and `y` gives that reduction; both are shaped like the input. */
function throughReduction(node: Backward<Reducing>, dy: ModelTensor, y: () => ModelTensor): Gradients {
  const { x, apply, over, times, where } = node;
  const reduced = (t: ModelTensor, operator: CollectiveOperatorName): ModelTensor =>
    across(node, "ReplicatedAllReduce", t, operator);
  const factors: Partial<Record<CollectiveOperator, () => Term>> = {
    SQUARE_ADD: () => times(x, 2),
    MIN: () => castTo(node.nodes, apply("Equal", x, y()), x.type),
    MAX: () => castTo(node.nodes, apply("Equal", x, y()), x.type),
    // The product of the other members' values, with no division by a zero.
    MUL() {
      const isZero = apply("Equal", x, 0);
      const [zero, nonzero] = [castTo(node.nodes, isZero, x.type), where(isZero, 1, x)];
      return where(apply("Greater", reduced(zero, "Add"), zero), 0, over(reduced(nonzero, "Mul"), nonzero));
    },
  };
  return [times(dy, factors[operatorOf(node.attrs)]?.() ?? 1)];
}

export const collectiveOps = {
  ReplicatedAllReduce: defineOp({
    signature: { parameters: ["collectiveOperator", "commGroup"] },
    attributes: REDUCING,
    collective: (attrs) => spanOf(attrs) ?? 1,
    grow(opx, prog) {
      const [op, group] = [operatorOf(opx.attrs), groupOf(opx.attrs)];
      setReduced(
        opx,
        allReduceCrossReplica(opx.graph(), opx.getInTensor(0), op, prog, group, opx.debugContext()),
      );
    },
    gradient(node) {
      const op = operatorOf(node.attrs);
      if (op === "LOCAL") return [node.dy];
      const total = across(node, "ReplicatedAllReduce", node.dy, op === "MEAN" ? "Mean" : "Add");
      return throughReduction(node, total, () => node.y);
    },
  }),

  ReplicatedReduceScatter: defineOp({
    signature: { parameters: ["collectiveOperator", "commGroup"] },
    attributes: REDUCING,
    collective: spanOf,
    grow(opx, prog) {
      const [op, group] = [operatorOf(opx.attrs), groupOf(opx.attrs)];
      const data = onOneIpu(opx, opx.getInTensor(0).flatten(), prog);
      setReduced(opx, reduceScatterCrossReplica(opx.graph(), data, op, prog, group, opx.debugContext()));
    },
    gradient(node) {
      const { nodes, x, dy } = node;
      if (product(x.dims) === 0) return [];
      const gathered = across(node, "ReplicatedAllGather", dy);
      const likeInput = (all: ModelTensor): ModelTensor =>
        reshaped(nodes, sliced(nodes, all, 0, product(x.dims), 0), x.dims);
      if (operatorOf(node.attrs) === "MEAN")
        return [node.over(likeInput(gathered), gathered.dims[0] / dy.dims[0])];
      return throughReduction(node, likeInput(gathered), () =>
        likeInput(across(node, "ReplicatedAllGather", node.y)),
      );
    },
  }),

  ReplicatedAllGather: defineOp({
    signature: { parameters: ["commGroup"] },
    attributes: GROUP,
    collective: spanOf,
    grow: (opx, prog) =>
      allGatherCrossReplica(
        opx.graph(),
        opx.getInTensor(0),
        prog,
        groupOf(opx.attrs),
        opx.debugContext(),
      ).flatten(),
    // As in PopART, which takes the members to go on alike from a result that they all have.
    gradient: (node) => [
      reshaped(node.nodes, across(node, "ReplicatedReduceScatter", node.dy, "Local"), node.x.dims),
    ],
  }),
};

/** One all-reduce for many gradients of one type. With `overwrites`, they are accumulators that only the outputs' readers read. */
export const AllReduceGradients = defineOp({
  inputs: [1, Infinity],
  outputs: [1, Infinity],
  attributes: { operator: attr.oneOf("ADD", "MEAN"), overwrites: attr.int(0) },
  collective: () => 1,
  grow(opx, prog) {
    const inputs = opx.getInTensors();
    const outputs = range(inputs.length).map((i) =>
      opx.attrs.overwrites || opx.devicex.mayOverwrite(opx.input(i)) ? inputs[i] : opx.clone(inputs[i]),
    );
    const [data, dest] = [inputs, outputs].map((list) => concat(list.map((t) => t.flatten())));
    allReduceToDestinationCrossReplica(opx.graph(), data, dest, opx.attrs.operator, prog, opx.debugContext());
    return outputs;
  },
});
