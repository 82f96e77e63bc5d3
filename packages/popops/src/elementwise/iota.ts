import {
  type DebugContextLike,
  Execute,
  Field,
  type Graph,
  INT,
  LONGLONG,
  Output,
  PoplarError,
  type Sequence,
  Tensor,
  type Type,
  UNSIGNED_INT,
  UNSIGNED_LONGLONG,
  Vector,
  type VertexType,
} from "@emu/poplar";
import { ceilDiv, NUM_WORKERS, show } from "@emu/poplar/internal";
import { cachedKernel, forRange, type I32, i32, i64 } from "@emu/poplar/internal/kernel";
import { viewBox } from "@emu/poplar/internal/layout";
import { duplicate, PoplibsOpDebugInfo } from "@emu/poputil";
import {
  addVertexAt,
  checkCall,
  checkElementType,
  checkOneElement,
  checkWritable,
} from "@emu/poputil/internal";
import { constantValue } from "../expr/build.js";
import { _1, _2, Add } from "../expr/index.js";
import { applyInto } from "./apply.js";
import { outputBoxes } from "./output-boxes.js";

const TYPES = [INT, UNSIGNED_INT, LONGLONG, UNSIGNED_LONGLONG];
const FIXED_CYCLES = 100;
const ELEMENT_CYCLES = 2;

/** Writes a box of indices. `loops` holds a size and a step for each dimension, outermost first. */
function iotaKernel(type: Type, rank: number): VertexType {
  return cachedKernel(`iota ${type} ${rank}`, () => ({
    name: `popops::Iota<${type}>`,
    fields: { out: Output(Vector(type)), first: Field(Vector(type)), loops: Field(Vector(INT)) },
    emit(v) {
      const out = v.out.cursor();
      const first = type.size === 8 ? v.first.load("i64") : i64.extend_i32_u(v.first.loadInt());
      const emitLoops = (depth: number, offset: I32): void => {
        if (depth < rank) {
          const [size, step] = [v.loops.loadInt(2 * depth), v.loops.loadInt(2 * depth + 1)];
          forRange(0, size, 1, (i) => emitLoops(depth + 1, i32.add(offset, i32.mul(i, step))));
          return;
        }
        const value = i64.add(first, i64.extend_i32_s(offset));
        if (type.size === 8) out.store("i64", value);
        else out.store("i32", i32.wrap_i64(value));
        out.advance(1);
      };
      emitLoops(0, i32.const(0));
    },
    cycles: ({ out }) => FIXED_CYCLES + NUM_WORKERS * ELEMENT_CYCLES * ceilDiv(out.length, NUM_WORKERS),
  }));
}

function checkStart(t: Tensor, start: number | bigint | Tensor): bigint {
  const type = t.elementType();
  if (start instanceof Tensor) {
    checkElementType("iota", "its start", start, [type]);
    checkOneElement("iota", "its start", start);
    return 0n;
  }
  if (typeof start !== "number" && typeof start !== "bigint")
    throw new PoplarError(
      "invalid-argument",
      `iota: its start must be an integer or a tensor, not ${show(start)}.`,
    );
  const first = BigInt(constantValue("iota", start, type));
  constantValue("iota", first + BigInt(Math.max(0, t.numElements() - 1)), type);
  return first;
}

/** Fills a tensor of 32-bit or 64-bit integers with `start`, `start` + 1 and so on, in row-major order. */
export function iota(
  graph: Graph,
  t: Tensor,
  start: number | bigint | Tensor,
  prog: Sequence,
  debugContext?: DebugContextLike,
): void {
  checkCall("iota", graph, start instanceof Tensor ? { t, start } : { t }, prog);
  checkElementType("iota", "t", t, TYPES);
  checkWritable("iota", "t", t);
  const first = checkStart(t, start);
  const boxes = outputBoxes("iota", graph, t);

  const debug = new PoplibsOpDebugInfo(graph, debugContext, "iota", { t, start });
  const offset =
    start instanceof Tensor && start.intersectsWith(t) ? duplicate(graph, start, prog, debug) : start;
  const topLevel = graph.getTopLevelGraph();
  const computeSet = graph.addComputeSet(debug);
  for (const { tile, variable, box } of boxes) {
    const fields = {
      out: viewBox(t, variable, box),
      first: [first + BigInt(box.to)],
      loops: box.dims.toReversed().flatMap(({ size, to }) => [size, to]),
    };
    addVertexAt(topLevel, computeSet, iotaKernel(t.elementType(), box.dims.length), fields, tile);
  }
  prog.add(new Execute(computeSet, debug));
  if (offset instanceof Tensor)
    applyInto(
      { api: "addInPlace", graph, prog, args: {}, debugContext: debug },
      Add(_1, _2),
      [t, offset.reshape([])],
      t,
    );
}
