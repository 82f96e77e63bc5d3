import { product } from "../base/arithmetic.js";
import { checkArray, checkInstance, PoplarError } from "../base/errors.js";
import { checkShape, sameShape } from "./shape.js";
import { Tensor } from "./tensor.js";
import { concatView } from "./view.js";

/** Joins tensors along a dimension. They must agree in type, and in every other dimension. */
export function concat(tensors: readonly Tensor[], dimension?: number): Tensor;
/** Joins two tensors along a dimension. */
export function concat(first: Tensor, second: Tensor, dimension?: number): Tensor;
export function concat(head: Tensor | readonly Tensor[], next?: Tensor | number, last?: number): Tensor {
  const tensors = head instanceof Tensor ? [head, next as Tensor] : checkArray("concat", head);
  const dimension = (head instanceof Tensor ? last : (next as number | undefined)) ?? 0;
  const first = checkInstance("concat's first tensor", tensors[0], Tensor);
  first.dim(dimension);
  const sizes = first.shape();
  let total = 0;
  for (const tensor of tensors) {
    checkInstance("Each of concat's tensors", tensor, Tensor);
    if (tensor.owner !== first.owner)
      throw new PoplarError("wrong-graph", "concat: the tensors belong to different graphs.");
    if (tensor.type !== first.type)
      throw new PoplarError("type-mismatch", `concat: cannot join ${first} and ${tensor}. Cast one of them.`);
    sizes[dimension] = tensor.sizes[dimension];
    if (!sameShape(sizes, tensor.sizes)) {
      throw new PoplarError(
        "shape-mismatch",
        `concat: ${first} and ${tensor} must agree in every dimension but ${dimension}.`,
      );
    }
    total += sizes[dimension];
  }
  const shape = checkShape("concat", sizes.with(dimension, total));
  const view = concatView(
    tensors.map((tensor) => tensor.view),
    product(shape.slice(0, dimension)),
  );
  return new Tensor(first.owner, view, shape, first.type, first.metadata);
}

/** Adds `second`, which lacks `dimension`, to the end of that dimension of `first`. */
export function append(first: Tensor, second: Tensor, dimension = 0): Tensor {
  return concat(
    first,
    checkInstance("append's second tensor", second, Tensor).expand([dimension]),
    dimension,
  );
}
