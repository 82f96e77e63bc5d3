/**
 * Greedy non-maximum suppression. A line of boxes is cut into blocks, each on a tile. The blocks take turns: one
 * settles its own boxes, and then all the later ones drop what its survivors overlap.
 */

import {
  BOOL,
  Copy,
  type DebugInfo,
  Execute,
  FLOAT,
  type Graph,
  INT,
  InOut,
  Input,
  type Sequence,
  type Tensor,
  Vector,
  type VertexType,
} from "@emu/poplar";
import { ceilDiv, range, roundUp, spansOf } from "@emu/poplar/internal";
import {
  block,
  cachedKernel,
  f32,
  forRange,
  type I32,
  i32,
  type KernelTile,
  mutable,
  type Pointer,
  when,
} from "@emu/poplar/internal/kernel";
import { addVertexAt, TileBalancer } from "@emu/poputil/internal";
import { blockOf, WORD_BYTES } from "../slice/blocks.js";

/** A tile holds two blocks of boxes, of 16 bytes each. */
const MAX_BLOCK = 2048;
/** Tile cycles, from the instructions of a scalar loop whose boxes the six workers share. */
const CYCLES = { fixed: 180, perFlag: 3, perPair: 24 };

const FIELDS = { boxes: Input(Vector(FLOAT)), kept: InOut(Vector(BOOL)), threshold: Input(FLOAT) };
type Edges = Readonly<Record<keyof typeof FIELDS, Pointer>>;

function loadBox(boxes: Pointer, index: I32) {
  const corners = boxes.plus(i32.shl(index, 2));
  const [top, left, bottom, right] = range(4).map((i) => corners.load("f32", i));
  return { top, left, bottom, right, area: f32.mul(f32.sub(right, left), f32.sub(bottom, top)) };
}

/** Drops the kept boxes from `first` on that overlap `winner` by more than the threshold. */
function dropOverlapping(v: Edges, tile: KernelTile, winner: ReturnType<typeof loadBox>, first: I32): void {
  const threshold = v.threshold.load("f32");
  const pairs = mutable(i32.const(0));
  forRange(first, v.kept.length, 1, (i) =>
    block((stays) => {
      stays(i32.eqz(v.kept.plus(i).loadInt()));
      pairs.set(i32.add(pairs, 1));
      const box = loadBox(v.boxes, i);
      const overlap = (low: "top" | "left", high: "bottom" | "right") =>
        f32.sub(f32.min(box[high], winner[high]), f32.max(box[low], winner[low]));
      const width = overlap("left", "right");
      stays(f32.le(width, 0));
      const height = overlap("top", "bottom");
      stays(f32.le(height, 0));
      const common = f32.mul(width, height);
      const union = f32.sub(f32.add(box.area, winner.area), common);
      when(f32.gt(f32.div(common, union), threshold), () => v.kept.plus(i).store("i8", 0));
    }),
  );
  const flags = i32.sub(v.kept.length, first);
  tile.addCycles(i32.add(i32.mul(flags, CYCLES.perFlag), i32.mul(pairs, CYCLES.perPair)));
}

/** Keeps each box of a block in turn while the line has `room`, and drops the later boxes that the box overlaps. */
function settleVertex(): VertexType {
  const name = "popops::SuppressWithinBlock";
  return cachedKernel(name, () => ({
    name,
    fields: { ...FIELDS, room: InOut(INT) },
    emit(v, tile) {
      const room = mutable(v.room.loadInt());
      forRange(0, v.kept.length, 1, (i) =>
        when(v.kept.plus(i).loadInt(), () =>
          when(
            i32.gt_s(room, 0),
            () => {
              room.set(i32.sub(room, 1));
              dropOverlapping(v, tile, loadBox(v.boxes, i), i32.add(i, 1));
            },
            () => v.kept.plus(i).store("i8", 0),
          ),
        ),
      );
      v.room.store("i32", room);
      tile.addCycles(i32.add(i32.mul(v.kept.length, CYCLES.perFlag), CYCLES.fixed));
    },
    cycles: "dynamic",
  }));
}

/** Drops the boxes of a block that the survivors of an earlier block overlap. A line with no `room` needs no more. */
function yieldVertex(): VertexType {
  const name = "popops::SuppressByBlock";
  return cachedKernel(name, () => ({
    name,
    fields: { ...FIELDS, room: Input(INT), earlier: Input(Vector(FLOAT)), survives: Input(Vector(BOOL)) },
    emit(v, tile) {
      const isKept = mutable(i32.const(0));
      forRange(0, v.kept.length, 1, (i) => isKept.set(i32.or(isKept, v.kept.plus(i).loadInt())));
      when(i32.and(isKept, i32.gt_s(v.room.loadInt(), 0)), () =>
        forRange(0, v.survives.length, 1, (i) =>
          when(v.survives.plus(i).loadInt(), () =>
            dropOverlapping(v, tile, loadBox(v.earlier, i), i32.const(0)),
          ),
        ),
      );
      tile.addCycles(i32.add(i32.mul(v.kept.length, CYCLES.perFlag), CYCLES.fixed));
    },
    cycles: "dynamic",
  }));
}

export interface Suppression {
  /** [lines, boxes, 4] floats, best first: each box's two lower coordinates, and then its two upper ones. */
  readonly boxes: Tensor;
  /** [lines, boxes] bools. There must be at least one. */
  readonly candidates: Tensor;
  /** One float: the intersection over union past which the worse of two boxes is dropped. */
  readonly threshold: Tensor;
  /** One int: how many boxes a line may keep. */
  readonly most: Tensor;
}

/** Which of the candidates survive. */
export function suppressOverlaps(
  graph: Graph,
  { boxes, candidates, threshold, most }: Suppression,
  prog: Sequence,
  debug: DebugInfo,
): Tensor {
  const [lines, length] = candidates.shape();
  const spans = spansOf(length, roundUp(ceilDiv(length, ceilDiv(length, MAX_BLOCK)), WORD_BYTES));
  const kept = graph.addVariable(BOOL, [lines, length], debug.child("kept"));
  const placed = graph.addVariable(FLOAT, [lines, length, 4], debug.child("boxes"));
  const rooms = graph.addVariable(INT, [lines], debug.child("room"));
  const tileOf = TileBalancer.of(graph).claimBeside(boxes, lines * spans.length);
  const blocks = range(lines).map((line) =>
    spans.map((span, i) => {
      const tile = tileOf(line * spans.length + i);
      const own = {
        boxes: blockOf(placed, [line, line + 1], span, [0, 4]),
        kept: blockOf(kept, [line, line + 1], span),
      };
      for (const t of Object.values(own)) graph.setTileMapping(t, tile);
      if (i === 0) graph.setTileMapping(rooms.at(line), tile);
      return { tile, fields: { ...own, room: rooms.at(line), threshold: threshold.reshape([]) } };
    }),
  );
  prog.add(new Copy(boxes, placed, debug));
  prog.add(new Copy(candidates, kept, debug));
  prog.add(new Copy(most.reshape([1]).broadcast(lines, 0), rooms, debug));
  for (const turn of spans.keys()) {
    const settling = graph.addComputeSet(debug.child("settle"));
    for (const line of blocks)
      addVertexAt(graph, settling, settleVertex(), line[turn].fields, line[turn].tile);
    prog.add(new Execute(settling));
    if (turn === spans.length - 1) break;
    const yielding = graph.addComputeSet(debug.child("yield"));
    for (const line of blocks) {
      const { boxes: earlier, kept: survives } = line[turn].fields;
      for (const { fields, tile } of line.slice(turn + 1))
        addVertexAt(graph, yielding, yieldVertex(), { ...fields, earlier, survives }, tile);
    }
    prog.add(new Execute(yielding));
  }
  return kept;
}
