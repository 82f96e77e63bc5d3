import { PoplarError, Tensor } from "@emu/poplar";
import { checkInstance, checkShape, rowMajorStrides, sameShape, showShape } from "@emu/poplar/internal";
import { viewRegion } from "@emu/poplar/internal/layout";

/** The shape that `shapes` broadcast to, by NumPy's rules. */
export function broadcastShapes(api: string, shapes: readonly (readonly number[])[]): number[] {
  const result = new Array<number>(shapes.reduce((rank, shape) => Math.max(rank, shape.length), 0)).fill(1);
  for (const shape of shapes) {
    for (let axis = result.length - shape.length, i = 0; i < shape.length; axis++, i++) {
      if (result[axis] === 1) result[axis] = shape[i];
      else if (shape[i] !== 1 && shape[i] !== result[axis]) {
        const message = `${api}: the shapes ${shapes.map(showShape).join(" and ")} don't broadcast. Counting from the last, each dimension must agree or be 1.`;
        throw new PoplarError("shape-mismatch", message);
      }
    }
  }
  return checkShape(api, result);
}

/** Views of `a` and `b` that have the same rank: the one with fewer dimensions gains outer ones of size 1. */
export function expandToMatchRanks(a: Tensor, b: Tensor): [Tensor, Tensor] {
  const rank = Math.max(...[a, b].map((t) => checkInstance("expandToMatchRanks' tensor", t, Tensor).rank()));
  const expand = (t: Tensor): Tensor => t.expand(new Array<number>(rank - t.rank()).fill(0));
  return [expand(a), expand(b)];
}

/** A view of `t` with the given shape, by NumPy's rules. */
export function broadcastToMatch(t: Tensor, shape: readonly number[]): Tensor;
/** Views of `a` and `b` that have the same shape, by NumPy's rules. */
export function broadcastToMatch(a: Tensor, b: Tensor): [Tensor, Tensor];
/** The same for three tensors. */
export function broadcastToMatch(a: Tensor, b: Tensor, c: Tensor): [Tensor, Tensor, Tensor];
export function broadcastToMatch(
  t: Tensor,
  other: Tensor | readonly number[],
  third?: Tensor,
): Tensor | Tensor[] {
  const own = checkInstance("broadcastToMatch's tensor", t, Tensor).shape();
  if (other instanceof Tensor) {
    const all =
      third === undefined
        ? [t, other]
        : [t, other, checkInstance("broadcastToMatch's tensor", third, Tensor)];
    const shape = broadcastShapes(
      "broadcastToMatch",
      all.map((each) => each.shape()),
    );
    return all.map((each) => broadcastToMatch(each, shape));
  }
  const sizes = checkShape("broadcastToMatch", other);
  if (sameShape(own, sizes)) return t;
  if (!sameShape(broadcastShapes("broadcastToMatch", [own, sizes]), sizes)) {
    throw new PoplarError(
      "shape-mismatch",
      `broadcastToMatch: ${t} is larger than ${showShape(sizes)} in some dimension.`,
    );
  }
  const strides = rowMajorStrides(own);
  const added = sizes.length - own.length;
  return viewRegion(t, {
    offset: 0,
    sizes,
    strides: sizes.map((size, axis) => (own[axis - added] === size ? strides[axis - added] : 0)),
  });
}
