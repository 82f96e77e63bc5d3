/** Views for the libraries, which make millions of them and vouch for their arguments. Nothing is checked. */
import type { Box } from "./box.js";
import { Tensor } from "./tensor.js";
import type { Variable } from "./variable.js";
import { concatView, runView, stridedView, subView, type View } from "./view.js";

/** Elements of a tensor by row-major index: `offset + i·strides[0] + …`, for every (i, …) within `sizes`. */
export interface Region {
  readonly offset: number;
  readonly sizes: readonly number[];
  readonly strides: readonly number[];
}

function flatLike(like: Tensor, view: View): Tensor {
  return new Tensor(like.owner, view, [view.length], like.type, like.metadata);
}

/** The view of `region` in `tensor`, shaped `region.sizes`. Strides may be 0 or negative. */
export function viewRegion(tensor: Tensor, { offset, sizes, strides }: Region): Tensor {
  return new Tensor(
    tensor.owner,
    stridedView(tensor.view, offset, sizes, strides),
    sizes,
    tensor.type,
    tensor.metadata,
  );
}

/** `tensor.flatten().slice(begin, begin + length)`. */
export function viewRun(tensor: Tensor, begin: number, length: number): Tensor {
  return flatLike(tensor, subView(tensor.view, begin, length));
}

/** What `box` covers of `variable`, flat and of `like`'s type. The box's first dim is the innermost. */
export function viewBox(like: Tensor, variable: Variable, box: Box): Tensor {
  const { dims } = box;
  let length = 1;
  let isDense = true;
  for (let i = 0; i < dims.length; i++) {
    isDense &&= dims[i].from === length;
    length *= dims[i].size;
  }
  if (isDense) return flatLike(like, runView(variable, box.from, length));
  const sizes: number[] = [];
  const strides: number[] = [];
  for (let i = dims.length - 1; i >= 0; i--) {
    sizes.push(dims[i].size);
    strides.push(dims[i].from);
  }
  return flatLike(like, stridedView(runView(variable), box.from, sizes, strides));
}

/** All of `variable`, flat and of `like`'s type. */
export function viewVariable(like: Tensor, variable: Variable): Tensor {
  return flatLike(like, runView(variable));
}

/** The elements of one or more tensors, end to end. */
export function joinFlat(tensors: readonly Tensor[]): Tensor {
  const views = tensors.map((tensor) => tensor.view);
  return flatLike(tensors[0], concatView(views, 1));
}

/** The elements of one or more regions of `tensor`, end to end. */
export function viewRegions(tensor: Tensor, regions: readonly Region[]): Tensor {
  return joinFlat(regions.map((region) => viewRegion(tensor, region)));
}
