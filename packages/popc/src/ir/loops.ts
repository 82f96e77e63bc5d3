/** The loops of a function. */
import { getOrCreate } from "@emu/poplar/internal";
import { depthFirst, reachable, reversed } from "./graphs.js";
import { type BasicBlock, type IrFunction, successorsIn } from "./module.js";

export interface Loop {
  readonly header: BasicBlock;
  /** The blocks that branch back to the header. */
  readonly latches: readonly BasicBlock[];
  /** With those of the loops within. */
  readonly blocks: ReadonlySet<BasicBlock>;
  /** The blocks outside that branch to the header. */
  readonly entries: readonly BasicBlock[];
  /** The blocks outside that the loop branches to. */
  readonly exits: readonly BasicBlock[];
  /** The blocks that branch there. */
  readonly leaving: readonly BasicBlock[];
}

export interface ControlFlow {
  /** The blocks that can run, each before its successors but for a loop's header. */
  readonly order: readonly BasicBlock[];
  /** Outer loops first. */
  readonly loops: readonly Loop[];
}

export function controlFlowOf(fn: IrFunction): ControlFlow {
  if (fn.blocks.length === 1) return { order: fn.blocks, loops: [] };
  const successors = successorsIn(fn);
  const next = (block: BasicBlock): BasicBlock[] => successors.get(block) ?? [];
  const { postorder, backEdges } = depthFirst([fn.blocks[0]], next);
  const order = postorder.toReversed();
  const position = new Map(order.map((block, i) => [block, i]));
  const previous = reversed(order, next);
  const latchesOf = new Map<BasicBlock, BasicBlock[]>();
  for (const [latch, header] of backEdges) getOrCreate(latchesOf, header, () => []).push(latch);

  const loopAt = (header: BasicBlock, latches: BasicBlock[]): Loop => {
    // A `goto` into a loop would otherwise bring in the blocks before the loop.
    const isWithin = (block: BasicBlock): boolean =>
      (position.get(block) ?? 0) >= (position.get(header) ?? 0);
    const blocks = reachable([header, ...latches], (block) =>
      block === header ? [] : [...previous(block)].filter(isWithin),
    );
    const outside = (some: Iterable<BasicBlock>): BasicBlock[] =>
      [...new Set(some)].filter((block) => !blocks.has(block));
    return {
      header,
      latches,
      blocks,
      entries: outside(previous(header)),
      exits: outside([...blocks].flatMap(next)),
      leaving: [...blocks].filter((block) => outside(next(block)).length > 0),
    };
  };
  return {
    order,
    loops: order
      .filter((block) => latchesOf.has(block))
      .map((block) => loopAt(block, latchesOf.get(block) ?? [])),
  };
}
