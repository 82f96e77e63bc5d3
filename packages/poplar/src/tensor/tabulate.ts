/** Lists a view's boxes as parts that lie end to end, so that a search finds an element however the view was built. */
import { product, rowMajorStrides } from "../base/arithmetic.js";
import { type Box, type Dim, forEachCorner, invertBox, simplifyBox } from "./box.js";
import type { Variable } from "./variable.js";

/** Row-major over `sizes`, from `offset`. */
interface Selection {
  readonly offset: number;
  readonly sizes: readonly number[];
  readonly strides: readonly number[];
}

export interface Tabulation {
  readonly parts: readonly (Selection & { readonly variable: Variable })[];
  /** Picks the view's elements from the parts. */
  readonly order: Selection;
}

/** The dims that every box has, as a batch that no shuffle touched is, outermost first. Boxes go from the view. */
function commonDims(boxes: readonly Box[]): Dim[] {
  return boxes[0].dims
    .filter((dim) => boxes.every(({ dims }) => dims.some((own) => isAlike(own, dim))))
    .reverse();
}

function isAlike(a: Dim, b: Dim): boolean {
  return a.size === b.size && a.from === b.from;
}

/** The view's axes over parts that have the `common` dims innermost. */
function orderOf(length: number, common: readonly Dim[]): Selection {
  const commonStrides = rowMajorStrides(common.map(({ size }) => size));
  const [sizes, strides]: number[][] = [[], []];
  let [span, stride] = [length, length];
  for (const [i, { size, from }] of common.entries()) {
    const between = span / (size * from);
    stride /= between;
    sizes.push(between, size);
    strides.push(stride, commonStrides[i]);
    span = from;
  }
  return { offset: 0, sizes: [...sizes, span], strides: [...strides, stride / span] };
}

/** `found` has each of a view's `length` positions once. Gives nothing if that takes more than `mostParts`. */
export function tabulate(
  found: readonly { readonly variable: Variable; readonly box: Box }[],
  length: number,
  mostParts: number,
): Tabulation | undefined {
  const boxes = found.map(({ box }) => simplifyBox(invertBox(box)));
  const common = commonDims(boxes);
  const parts: (Tabulation["parts"][number] & { position: number })[] = [];
  for (const [i, box] of boxes.entries()) {
    const inner = common.map((dim) => box.dims.find((own) => isAlike(own, dim)) as Dim);
    const outer = box.dims.filter((dim) => !inner.includes(dim));
    if (outer[0]?.from === 1 && common.every(({ from }) => from >= outer[0].size))
      inner.unshift(outer.shift() as Dim);
    if (parts.length + product(outer.map(({ size }) => size)) > mostParts) return undefined;
    const [sizes, strides] = [inner.map(({ size }) => size), inner.map(({ to }) => to)];
    forEachCorner({ ...box, dims: outer }, 0, (position, offset) =>
      parts.push({ variable: found[i].variable, offset, sizes, strides, position }),
    );
  }
  return { parts: parts.sort((a, b) => a.position - b.position), order: orderOf(length, common) };
}
