/** Tensors that are laid out for copies to and from the host: in whole packets, spread evenly over the tiles. */
import {
  type DebugContextLike,
  type Graph,
  PoplarError,
  type Tensor,
  type Type,
  UNSIGNED_INT,
} from "@emu/poplar";
import { ceilDiv, checkInteger, checkShape, product, showShape } from "@emu/poplar/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkFlags, checkTensors, tileOfElement } from "@emu/poputil/internal";

const PACKET_BYTES = 1024;

/** Rows for a copy with a remote buffer, and the offset of each. */
export interface IndicesAndTensor {
  readonly indices: Tensor;
  readonly tensor: Tensor;
}

/** `offset` is the bytes that earlier tensors hold, so that this one starts on the tile after theirs. */
type HostLayoutArguments =
  [debugContext?: DebugContextLike] | [offset: number, debugContext?: DebugContextLike];

/** No packet spans two rows. Each tile gets consecutive packets, and the first tiles get those left over. */
function mapPackets(graph: Graph, tensor: Tensor, rowLength: number, offset: number): void {
  const flat = tensor.flatten();
  if (flat.numElements() === 0) return;
  const tiles = graph.getTarget().getNumTiles();
  const perPacket = PACKET_BYTES / tensor.elementType().size;
  const perRow = ceilDiv(rowLength, perPacket);
  const packets = (flat.numElements() / rowLength) * perRow;
  const startOf = (share: number): number => {
    const packet = share * Math.floor(packets / tiles) + Math.min(share, packets % tiles);
    return Math.floor(packet / perRow) * rowLength + (packet % perRow) * perPacket;
  };
  for (let share = 0; share < Math.min(tiles, packets); share++)
    graph.setTileMapping(
      flat.slice(startOf(share), startOf(share + 1)),
      (ceilDiv(offset, PACKET_BYTES) + share) % tiles,
    );
}

function begin(
  api: string,
  graph: Graph,
  type: Type,
  shape: readonly number[],
  isRead: boolean,
  rest: HostLayoutArguments,
) {
  const [offset, debugContext] = (typeof rest[0] === "number" ? rest : [0, rest[0]]) as [
    number,
    DebugContextLike?,
  ];
  checkTensors(api, graph, {});
  checkFlags(api, { isRead });
  checkInteger(`${api}'s offset`, offset, 0, Number.MAX_SAFE_INTEGER);
  return { offset, debug: new PoplibsOpDebugInfo(graph, debugContext, api, { type, shape, isRead, offset }) };
}

/** A tensor of [rows, elements], with an unsigned index on the tile where each row starts. `isRead` has no effect. */
export function createHostSliceableTensor(
  graph: Graph,
  type: Type,
  shape: readonly number[],
  isRead: boolean,
  ...rest: HostLayoutArguments
): IndicesAndTensor {
  const api = "createHostSliceableTensor";
  if (checkShape(api, shape).length !== 2)
    throw new PoplarError(
      "invalid-shape",
      `${api}: the shape must be [rows, elements], but is ${showShape(shape)}.`,
    );
  const { offset, debug } = begin(api, graph, type, shape, isRead, rest);
  const [rows, rowLength] = shape;
  const tensor = graph.addVariable(type, shape, debug);
  mapPackets(graph, tensor, rowLength, offset);
  const indices = graph.addVariable(UNSIGNED_INT, [rows], debug.child("indices"));
  for (let row = 0; row < rows; row++)
    graph.setTileMapping(indices.at(row), tileOfElement(graph, tensor, row * rowLength));
  debug.addOutputs({ indices, tensor });
  return { indices, tensor };
}

/** A tensor of any shape, laid out as one such row. */
export function createHostTransferableTensor(
  graph: Graph,
  type: Type,
  shape: readonly number[],
  isRead: boolean,
  ...rest: HostLayoutArguments
): Tensor {
  const api = "createHostTransferableTensor";
  const length = product(checkShape(api, shape));
  const { offset, debug } = begin(api, graph, type, shape, isRead, rest);
  const tensor = graph.addVariable(type, shape, debug);
  mapPackets(graph, tensor, length, offset);
  return debug.addOutput(tensor);
}
