/** Lets an If on the tiles return bounded tensors: each branch returns a padded tensor and its shape instead. */
import { PoplarError } from "@emu/poplar";
import { largest, range } from "@emu/poplar/internal";
import { isBounded, isContainer, sizesOf } from "../../ir/compound.js";
import { EMU_DOMAIN, type ModelGraph, type Node, undeclared } from "../../ir/model.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import { Padding } from "../../padding/padding.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";

const BRANCHES = ["then_branch", "else_branch"];

/** The node that takes the bounded tensor `name` apart, into a tensor of `dims` and its shape. */
export function releaseNode(name: string, dims: readonly number[], like?: Node): Node {
  return {
    name,
    origin: name,
    ...like,
    domain: EMU_DOMAIN,
    type: "Release",
    opset: 1,
    inputs: [name],
    outputs: ["padded", "shape"].map((part) => `${name}/${dims}/${part}`),
    attributes: new Map([["dims", { kind: "ints", value: dims.map(BigInt) }]]),
  };
}

/** The outputs of the If `op`; or `undefined` if its branches don't suit the inputs. */
export function withBoundedBranches(op: Node, nodes: NodeWriter): ModelTensor[] | undefined {
  const branches = BRANCHES.map((name) => op.attributes.get(name)?.value as ModelGraph);
  const [first, second] = branches.map((branch) => nodes.typesOf(branch, []));
  if (!first || !second || [...first, ...second].some(isContainer)) return undefined;
  const pairs = first.map((output, i) => [output, second[i]]);
  const bounds = pairs.map(([a, b], i) => {
    if (!isBounded(a) && !isBounded(b)) return undefined;
    if (a.dims.length === b.dims.length) return a.dims.map((size, axis) => largest([size, b.dims[axis]]));
    throw new PoplarError(
      "data-dependent-shape",
      `Its output ${i} has ${a.dims.length} dimensions in one branch and ${b.dims.length} in the other, but a rank must be known while compiling.`,
    );
  });
  const [then_branch, else_branch] = branches.map((branch) => {
    const releases = branch.outputs.map(({ name }, i) => bounds[i] && releaseNode(name, bounds[i], op));
    const names = branch.outputs.flatMap(({ name }, i) => releases[i]?.outputs ?? name);
    const added = releases.filter((node) => node !== undefined);
    const value = { ...branch, nodes: [...branch.nodes, ...added], outputs: names.map(undeclared) };
    return { kind: "graph", value } as const;
  });
  const results = nodes.addMany(then_branch.value.outputs.length, "If", nodes.inputs, {
    then_branch,
    else_branch,
  });
  const padding = new Padding(nodes);
  return pairs.map(([a, b], i) => {
    const [tensor, shape] = results.splice(0, bounds[i] ? 2 : 1);
    const sizes = range(tensor.dims.length).map((axis) =>
      !shape || (sizesOf(a)[axis] === tensor.dims[axis] && sizesOf(b)[axis] === tensor.dims[axis])
        ? tensor.dims[axis]
        : padding.measure(nodes.add("Gather", [shape, nodes.scalar("int64", axis)]), tensor.dims[axis]),
    );
    return padding.bound(tensor, sizes);
  });
}
