/**
 * The vertex of a whole product: some pixels by some panels of channels. The operands are dense, and the weights of
 * one panel lie together. Every sum is added up in the order of the plan, so the bits are those of the tiles.
 */
import { Field, FLOAT, INT, Input, Output, Vector, type VertexType } from "@emu/poplar";
import {
  cachedKernel,
  f32x4,
  forLanes,
  forRange,
  type I32,
  i32,
  type KernelFields,
  mutable,
  type Pointer,
  when,
  whileLoop,
  widestLanes,
  withLanes,
} from "@emu/poplar/internal/kernel";
import { lanesOf } from "./lanes.js";
import { MAX_ROWS, type PanelSpec, sumPixels, type Tile, tileOf } from "./whole-sums.js";
import { widenInto } from "./widen.js";
import { listPixels, PIXEL_WORDS, STRETCH } from "./work-item.js";

const CACHE_LINE = 64;

function fieldsOf({ types: { input, output } }: PanelSpec) {
  const int = Field(INT);
  return {
    in: Input(Vector(lanesOf(input).type)),
    /** [panels, taps, inChans, width]. */
    weights: Input(Vector(input)),
    out: Output(Vector(output)),
    workList: Input(Vector(INT)),
    /** Each is empty if there is none. */
    bias: Input(Vector(output)),
    residual: Input(Vector(output)),
    least: Field(FLOAT),
    most: Field(FLOAT),
    /** In the order of the work list. */
    firstPixel: int,
    endPixel: int,
    firstPanel: int,
    endPanel: int,
    /** The elements of one panel. */
    panelLength: int,
    /** Of one group. */
    inChans: int,
    outChans: int,
    chunk: int,
    ways: int,
  };
}

type Edges = KernelFields<ReturnType<typeof fieldsOf>>;

/** Finishes `count` channels from `chan` for some pixels, as the last of the tiles' vertices does. */
function finish(
  { types, width }: PanelSpec,
  v: Edges,
  totals: Pointer,
  pixels: Pointer,
  rows: I32,
  chan: I32,
  count: I32,
): void {
  const { add } = lanesOf(types.output);
  const [least, most] = [v.least.splat(), v.most.splat()];
  const bias = v.bias.plus(chan);
  forRange(0, rows, 1, (row) => {
    const first = i32.add(pixels.plus(i32.mul(row, PIXEL_WORDS)).loadInt(1), chan);
    const [sums, residual, out] = [
      totals.plus(i32.mul(row, width)),
      v.residual.plus(first),
      v.out.plus(first),
    ];
    const store = (at: I32 | 0, lanes: number): void => {
      const value = mutable(sums.plus(at).loadLanes(lanes));
      for (const term of [bias, residual])
        when(term.length, () => value.set(add(value, term.plus(at).loadLanes(lanes))));
      const result = types.output.isFloatingPoint() ? f32x4.pmin(f32x4.pmax(value, least), most) : value;
      out.plus(at).storeLanes(result, lanes);
    };
    const lanes = tileOf(width, widestLanes()).lanes;
    when(
      i32.eq(count, width),
      () => withLanes(lanes, () => forRange(0, width, lanes, (at) => store(at, lanes))),
      () => forLanes(count, 4, store),
    );
  });
}

/** How many of the pixels that are left to take next. The last two turns are about equal, since few rows run slowly. */
function nextRows(left: I32, { rows }: Tile): I32 {
  const turn = mutable(i32.min_s(left, rows));
  when(i32.lt_u(i32.sub(left, rows + 1), rows - 1), () => turn.set(i32.shr_u(i32.add(left, 1), 1)));
  return turn;
}

function emitProduct(spec: PanelSpec, v: Edges, scratch: Pointer): void {
  const { types, width, depthwise } = spec;
  const tile = tileOf(width, widestLanes());
  const [outChans, panelLength] = [v.outChans.int, v.panelLength.int];
  const totals = scratch;
  const widened = totals.plus(2 * MAX_ROWS * width);
  const isNarrow = types.input.size < widened.type.size;
  const stretches = widened.plus(isNarrow ? panelLength : 0).as(INT);
  const stretchesEnd = listPixels(v.workList, v.firstPixel.int, v.endPixel.int, stretches);
  const panelsPerGroup = i32.div_u(i32.add(outChans, width - 1), width);

  forRange(v.firstPanel.int, v.endPanel.int, 1, (panel) => {
    const group = i32.div_u(panel, panelsPerGroup);
    const inGroup = i32.mul(i32.rem_u(panel, panelsPerGroup), width);
    const chan = i32.add(i32.mul(group, outChans), inGroup);
    const count = i32.min_s(i32.sub(outChans, inGroup), width);
    const stored = v.weights.plus(i32.mul(panel, panelLength));
    if (isNarrow) widenInto(widened, stored, panelLength);
    // Weights come from far memory, so the next panel is asked for while this one is in use.
    const ahead = stored.plus(panelLength).cursor();
    const operands = {
      input: v.in.plus(depthwise ? chan : i32.mul(group, v.inChans.int)),
      weights: isNarrow ? widened : stored,
      totals,
      count,
      inChans: v.inChans.int,
      chunk: v.chunk.int,
      ways: v.ways.int,
      lookAhead(): void {
        ahead.prefetch();
        ahead.address.set(i32.min_u(i32.add(ahead.address, CACHE_LINE), aheadEnd));
      },
    };
    const aheadEnd = ahead.plus(panelLength).address;
    const pixels = stretches.cursor();
    whileLoop(
      () => i32.lt_u(pixels.address, stretchesEnd),
      () => {
        const left = mutable(pixels.loadInt(STRETCH.pixels));
        const taps = {
          begin: v.workList.withAddress(pixels.loadInt(STRETCH.taps)),
          end: pixels.loadInt(STRETCH.tapsEnd),
        };
        pixels.advance(STRETCH.words);
        whileLoop(
          () => left,
          () => {
            const rows = nextRows(left, tile);
            sumPixels(spec, tile, operands, pixels, rows, taps);
            finish(spec, v, totals, pixels, rows, chan, count);
            pixels.advance(i32.mul(rows, PIXEL_WORDS));
            left.set(i32.sub(left, rows));
          },
        );
      },
    );
  });
}

export function productKernel(spec: PanelSpec): VertexType {
  const { types, width, depthwise, roundsPartials } = spec;
  const lane = lanesOf(types.input).type;
  const name = `poplin::WholeProduct${depthwise ? "Depthwise" : ""}<${types.input},${types.output}>`;
  return cachedKernel(`${name} ${width} ${roundsPartials}`, () => ({
    name,
    fields: fieldsOf(spec),
    emit: (v, tile) => emitProduct(spec, v, tile.scratch(lane)),
    cycles: () => 0,
    flops: (v) => 2 * (v.endPixel - v.firstPixel) * (v.endPanel - v.firstPanel) * v.panelLength,
    scratchBytes: (v) =>
      lane.size *
      (2 * MAX_ROWS * width + v.panelLength + (v.endPixel - v.firstPixel) * (PIXEL_WORDS + STRETCH.words)),
  }));
}
