// Views as plain lists of element numbers: the slow, obvious twin of the box algebra.
import { concat } from "../src/index.js";

const product = (sizes) => sizes.reduce((a, b) => a * b, 1);

function build(shape, pick) {
  const ids = [];
  const index = shape.map(() => 0);
  for (let i = 0; i < product(shape); i++) {
    ids.push(pick([...index]));
    for (let axis = shape.length - 1; axis >= 0 && ++index[axis] === shape[axis]; axis--) index[axis] = 0;
  }
  return { shape, ids };
}

const at = ({ shape, ids }, index) => ids[index.reduce((flat, i, axis) => flat * shape[axis] + i, 0)];

function alongAxis(view, axis, size, source) {
  return build(view.shape.with(axis, size), (index) => at(view, index.with(axis, source(index[axis]))));
}

function factorise(count, below) {
  const shape = [];
  let rest = count;
  while (rest > 1 && shape.length < 3) {
    const divisors = Array.from({ length: rest }, (_, i) => i + 1).filter((d) => rest % d === 0);
    shape.push(divisors[below(divisors.length)]);
    rest /= shape.at(-1);
  }
  return [...shape, rest];
}

export function shuffled(length, below) {
  const items = Array.from({ length }, (_, i) => i);
  for (let i = length - 1; i > 0; i--) {
    const j = below(i + 1);
    [items[i], items[j]] = [items[j], items[i]];
  }
  return items;
}

/** Applies one random operation to both a tensor and its list. Without `others`, no element is ever repeated. */
export function randomStep(view, below, others) {
  const { tensor, shape } = view;
  const axis = below(shape.length);
  const size = shape[axis];
  const small = view.ids.length < 300;
  const choice = below(others && small ? 9 : 5);
  if (choice === 0) {
    const begin = below(size);
    const end = begin + 1 + below(size - begin);
    return {
      tensor: tensor.slice(begin, end, axis),
      ...alongAxis(view, axis, end - begin, (i) => i + begin),
    };
  }
  if (choice === 1) {
    const order = shuffled(shape.length, below);
    const pick = (index) =>
      at(
        view,
        shape.map((_, own) => index[order.indexOf(own)]),
      );
    return {
      tensor: tensor.dimShuffle(order),
      ...build(
        order.map((own) => shape[own]),
        pick,
      ),
    };
  }
  if (choice === 2) {
    const next = factorise(view.ids.length, below);
    return { tensor: tensor.reshape(next), shape: next, ids: view.ids };
  }
  if (choice === 3)
    return { tensor: tensor.reverse(axis), ...alongAxis(view, axis, size, (i) => size - 1 - i) };
  const n = 1 + below(3);
  if (choice === 4)
    return { tensor: tensor.subSample(n, axis), ...alongAxis(view, axis, Math.ceil(size / n), (i) => i * n) };
  if (choice === 5)
    return { tensor: tensor.broadcast(n, axis), ...alongAxis(view, axis, size * n, (i) => i % size) };
  if (choice === 6)
    return { tensor: tensor.upsample(n, axis), ...alongAxis(view, axis, size * n, (i) => Math.floor(i / n)) };
  const other = others(shape.with(axis, n));
  const [a, b] = choice === 7 ? [view, other] : [other, view];
  const pick = (index) =>
    index[axis] < a.shape[axis] ? at(a, index) : at(b, index.with(axis, index[axis] - a.shape[axis]));
  return { tensor: concat(a.tensor, b.tensor, axis), ...build(shape.with(axis, size + n), pick) };
}

/** Cuts a tensor over the tiles at random, overwriting as it goes, and returns each element's tile. */
export function scatterOverTiles(graph, tensor, below) {
  const flat = tensor.flatten();
  const count = flat.numElements();
  const tiles = new Array(count).fill(0);
  graph.setTileMapping(flat, 0);
  for (let turns = below(8); turns > 0; turns--) {
    const begin = below(count);
    const end = begin + 1 + below(count - begin);
    const tile = below(graph.getTarget().getNumTiles());
    const step = below(4) === 0 ? 3 : 1;
    graph.setTileMapping(flat.slice(begin, end).subSample(step, 0), tile);
    for (let i = begin; i < end; i += step) tiles[i] = tile;
  }
  return tiles;
}
