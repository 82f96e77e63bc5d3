import { product, sum } from "@emu/poplar/internal";
import { fusedWith, placeOf } from "../ir/model.js";
import { isAssign } from "../ir/prune.js";
import { outputsOf, type TypedNode } from "../ir/typed.js";
import type { Patch } from "./patch.js";

/** The most operators in one `map`'s expression, written out as a tree. A longer chain is cut into several maps. */
const MAX_FUSED = 24;

/** The nodes that end in one `map`. */
interface Group {
  /** The node that stores the result, and then the others, the last first. */
  readonly nodes: TypedNode[];
  readonly elements: number;
  size: number;
}

/** Marks the tensors that need not be stored: an expression makes each, and all its readers end in one `map`. */
export function fuseElementwise(patch: Patch): void {
  /** Each expression's group, and how often the group's tree repeats the expression. */
  const members = new Map<TypedNode | undefined, { group: Group; repeats: number }>();
  for (const node of patch.graph.nodes.toReversed()) {
    if (node.form !== "expression") continue;
    const [output] = outputsOf(node);
    const elements = product(output.dims);
    const readers = patch
      .readersOf(output)
      .map(({ node, read }) => (read === "operand" ? members.get(node) : undefined));
    const group = readers[0]?.group;
    const [, stage] = placeOf(node.op);
    const repeats = sum(readers.map((reader) => reader?.repeats ?? 0));
    const joins =
      group !== undefined &&
      readers.every((reader) => reader?.group === group) &&
      // A tensor that the map broadcasts is stored, or the map would compute each of its elements many times.
      group.elements === elements &&
      group.nodes[0].op.ipu === node.op.ipu &&
      // What a node stores for its own expression, such as a draw, is not kept for a later stage.
      (placeOf(group.nodes[0].op)[1] ?? stage) === stage &&
      // A later pass may have changed the variables that the expression reads.
      group.nodes[0].op.pass === node.op.pass &&
      !isAssign(node.op) &&
      group.size + repeats <= MAX_FUSED;
    if (joins) {
      group.size += repeats;
      group.nodes.push(node);
      members.set(node, { group, repeats });
      patch.setStorage(output, "fused");
    } else members.set(node, { group: { nodes: [node], elements, size: 1 }, repeats: 1 });
  }
  for (const {
    nodes: [last, ...others],
  } of new Set(Array.from(members.values(), ({ group }) => group)))
    if (others.length > 0)
      patch.editNode(last, { op: fusedWith(last.op, others.map(({ op }) => op).reverse()) });
}
