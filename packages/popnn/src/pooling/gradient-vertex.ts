/**
 * The gradient of a row-major block of a pooling's input, [planes, ...field, channels]. Each pixel adds up the windows
 * that hold it, in their order, so a result does not depend on its block. Vectors lie along the channels.
 */

import { Field, FLOAT, INT, Input, Output, Vector, type VertexType } from "@emu/poplar";
import { ceilDiv, product } from "@emu/poplar/internal";
import {
  cachedKernel,
  f32,
  f32x4,
  forIndependentLanes,
  forRange,
  type I32,
  i32,
  i32x4,
  type KernelFields,
  type Pointer,
  v128,
  when,
} from "@emu/poplar/internal/kernel";
import { PoolingType, spanOf } from "./params.js";
import {
  EXTENT_WORDS,
  identifyKernel,
  loadExtents,
  type PoolKernel,
  poolCycles,
  tapsWithin,
} from "./vertex.js";

export type GradientKernel = Omit<PoolKernel, "counts">;

/** Only a maximum reads `in` and `pooled`. The `geometry` is an `Extent` for each dimension of the field. */
function fieldsOf({ type }: GradientKernel) {
  return {
    in: Input(Vector(type)),
    pooled: Input(Vector(type)),
    gradient: Input(Vector(type)),
    out: Output(Vector(type)),
    planes: Field(INT),
    geometry: Field(Vector(INT)),
  };
}

function emitGradient(
  kernel: GradientKernel,
  v: KernelFields<ReturnType<typeof fieldsOf>>,
  sums: Pointer,
): void {
  const { poolingType, windows, channels } = kernel;
  const extents = loadExtents(v.geometry, windows.length);
  const addWindow = (pixel: I32, output: I32, counted: I32): void => {
    const [input, pooled, gradient] = [v.in.plus(pixel), v.pooled.plus(output), v.gradient.plus(output)];
    forIndependentLanes(channels, (at, count) => {
      let term = gradient.plus(at).loadLanes(count);
      if (poolingType === PoolingType.MAX)
        term = v128.and(term, f32x4.eq(input.plus(at).loadLanes(count), pooled.plus(at).loadLanes(count)));
      if (poolingType === PoolingType.AVG)
        term = f32x4.div(term, f32x4.splat(f32.convert_i32_s(i32.max_s(counted, 1))));
      sums.plus(at).storeLanes(f32x4.add(sums.plus(at).loadLanes(count), term), count);
    });
  };
  /** `distances` are those of the pixel from the start of the block's first window. */
  const visitWindows = (
    distances: readonly I32[],
    pixel: I32,
    axis: number,
    outer: I32,
    counted: I32,
  ): void => {
    if (axis === windows.length) {
      addWindow(pixel, i32.mul(outer, channels), counted);
      return;
    }
    const window = windows[axis];
    const { stride, dilation } = window;
    const [, outputs, start, countedFrom, countedTo] = extents[axis];
    const startedBy = (distance: I32): I32 =>
      i32.min_s(i32.div_u(i32.max_s(i32.add(distance, stride), 0), stride), outputs);
    forRange(startedBy(i32.sub(distances[axis], spanOf(window))), startedBy(distances[axis]), 1, (output) => {
      const offset = i32.mul(output, stride);
      const descend = (): void => {
        const index = i32.add(i32.mul(outer, outputs), output);
        if (poolingType !== PoolingType.AVG) visitWindows(distances, pixel, axis + 1, index, counted);
        else {
          const [from, to] = tapsWithin(window, i32.add(start, offset), countedFrom, countedTo);
          visitWindows(distances, pixel, axis + 1, index, i32.mul(counted, i32.sub(to, from)));
        }
      };
      if (dilation === 1) descend();
      else when(i32.eq(i32.rem_u(i32.sub(distances[axis], offset), dilation), 0), descend);
    });
  };
  const visitPixels = (plane: I32, distances: readonly I32[], outer: I32): void => {
    if (distances.length < windows.length) {
      const [inputs, , start] = extents[distances.length];
      forRange(0, inputs, 1, (at) =>
        visitPixels(plane, [...distances, i32.sub(at, start)], i32.add(i32.mul(outer, inputs), at)),
      );
      return;
    }
    const pixel = i32.mul(outer, channels);
    const out = v.out.plus(pixel);
    forIndependentLanes(channels, (at, count) => sums.plus(at).storeLanes(i32x4.const(0), count));
    visitWindows(distances, pixel, 0, plane, i32.const(1));
    forIndependentLanes(channels, (at, count) =>
      out.plus(at).storeLanes(sums.plus(at).loadLanes(count), count),
    );
  };
  forRange(0, v.planes.int, 1, (plane) => visitPixels(plane, [], plane));
}

/** For estimates, a gradient is a pooling of the outputs' gradients, whose windows hold those that meet one input. */
export function oppositeWindow<W extends GradientKernel["windows"][0]>(window: W): W {
  return { ...window, size: ceilDiv(window.size, window.stride), stride: 1 / window.stride };
}

export function gradientVertex(kernel: GradientKernel): VertexType {
  const { poolingType, type, windows, channels } = kernel;
  const { name, key } = identifyKernel("PoolingGrad", kernel);
  const opposite = { poolingType, type, windows: windows.map(oppositeWindow) };
  return cachedKernel(key, () => ({
    name,
    fields: fieldsOf(kernel),
    emit: (v, tile) => emitGradient(kernel, v, tile.scratch(FLOAT)),
    cycles: ({ out, geometry }) =>
      poolCycles(opposite, out.length, out.length / channels / geometry[geometry.length - EXTENT_WORDS]),
    flops: (v) => v.out.length * product(opposite.windows.map(({ size }) => size)),
    scratchBytes: () => FLOAT.size * channels,
  }));
}
