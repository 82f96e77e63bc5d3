/** Lists where a vector of bools is true. Each tile lists its own block, and the lists are then put end to end. */

import {
  BOOL,
  type DebugInfo,
  Execute,
  Field,
  type Graph,
  INT,
  Input,
  Output,
  type Sequence,
  type Tensor,
  UNSIGNED_INT,
  Vector,
  type VertexType,
} from "@emu/poplar";
import { ceilDiv, NUM_WORKERS, roundUp, spansOf } from "@emu/poplar/internal";
import { cachedKernel, forRange, i32, mutable, select, when, whileLoop } from "@emu/poplar/internal/kernel";
import { addVertexAt, TileBalancer } from "@emu/poputil/internal";
import { cumulativeSum } from "../reduce/cumulative-sum.js";
import { WORD_BYTES } from "../slice/blocks.js";
import { gatherRows } from "../slice/lookup.js";

/** A shorter block saves less than joining the lists costs. */
const MIN_BLOCK = 1024;
/** Worker cycles, from the instructions of a scalar loop that one worker runs. */
const CYCLES = { fixed: 30, perFlag: 4, perPlace: 5, perBlock: 3 };

/** Lists the positions of a block's true flags, counted from `first`, and then zeros. */
function listVertex(): VertexType {
  const name = "popops::TruePositions";
  return cachedKernel(name, () => ({
    name,
    fields: { flags: Input(Vector(BOOL)), first: Field(INT), out: Output(Vector(INT)), count: Output(INT) },
    emit(v) {
      const count = mutable(i32.const(0));
      forRange(0, v.flags.length, 1, (i) =>
        when(v.flags.plus(i).loadInt(), () => {
          v.out.plus(count).store("i32", i32.add(i, v.first.int));
          count.set(i32.add(count, 1));
        }),
      );
      forRange(count, v.out.length, 1, (i) => v.out.plus(i).store("i32", 0));
      v.count.store("i32", count);
    },
    cycles: ({ flags }) => NUM_WORKERS * (CYCLES.fixed + flags.length * CYCLES.perFlag),
  }));
}

/** Says where each entry of the joined list, from `first` on, lies among the blocks' lists. `ends` sums their counts. */
function locateVertex(): VertexType {
  const name = "popops::LocateInLists";
  return cachedKernel(name, () => ({
    name,
    fields: {
      ends: Input(Vector(INT)),
      first: Field(INT),
      blockLength: Field(INT),
      out: Output(Vector(UNSIGNED_INT)),
    },
    emit(v) {
      const [list, begin] = [mutable(i32.const(0)), mutable(i32.const(0))];
      const end = mutable(v.ends.loadInt());
      const last = i32.sub(v.ends.length, 1);
      forRange(0, v.out.length, 1, (i) => {
        const entry = i32.add(i, v.first.int);
        whileLoop(
          () => i32.and(i32.ge_s(entry, end), i32.lt_s(list, last)),
          () => {
            list.set(i32.add(list, 1));
            begin.set(end);
            end.set(v.ends.plus(list).loadInt());
          },
        );
        const place = i32.add(i32.mul(list, v.blockLength.int), i32.sub(entry, begin));
        v.out.plus(i).store("i32", select(i32.lt_s(entry, end), place, 0));
      });
    },
    cycles: ({ ends, out }) =>
      NUM_WORKERS * (CYCLES.fixed + ends.length * CYCLES.perBlock + out.length * CYCLES.perPlace),
  }));
}

/**
 * The ascending int positions of the first `most` true `flags`, of which there must be at least one to look at, and
 * how many flags are true. The entries past that count are positions too, but mean nothing.
 */
export function truePositions(
  graph: Graph,
  flags: Tensor,
  most: number,
  prog: Sequence,
  debug: DebugInfo,
): [positions: Tensor, count: Tensor] {
  const length = flags.numElements();
  const shared = roundUp(ceilDiv(length, graph.getTarget().getNumTiles()), WORD_BYTES);
  const blockLength = Math.max(MIN_BLOCK, shared);
  const blocks = spansOf(length, blockLength);
  const lists = graph.addVariable(INT, [length], debug.child("lists"));
  const counts = graph.addVariable(INT, [blocks.length], debug.child("counts"));
  const tileOf = TileBalancer.of(graph).claimBeside(flags, blocks.length);
  const listing = graph.addComputeSet(debug.child("list"));
  for (const [i, span] of blocks.entries()) {
    const [out, count] = [lists.slice(...span), counts.at(i)];
    const fields = { flags: flags.slice(...span), first: span[0], out, count };
    addVertexAt(graph, listing, listVertex(), fields, tileOf(i), out);
    graph.setTileMapping(count, tileOf(i));
  }
  prog.add(new Execute(listing));
  if (blocks.length === 1) return [lists.slice(0, most), counts.at(0)];

  const ends = cumulativeSum(graph, counts, 0, prog, debug);
  const places = graph.addVariable(UNSIGNED_INT, [most], debug.child("places"));
  const locating = graph.addComputeSet(debug.child("locate"));
  for (const [i, span] of spansOf(most, blockLength).entries()) {
    const out = places.slice(...span);
    addVertexAt(graph, locating, locateVertex(), { ends, first: span[0], blockLength, out }, tileOf(i), out);
  }
  prog.add(new Execute(locating));
  const positions = gatherRows(graph, lists.reshape([1, length, 1]), places.expand([0]), prog, debug);
  return [positions.flatten(), ends.at(blocks.length - 1)];
}
