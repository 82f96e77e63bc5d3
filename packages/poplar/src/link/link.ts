/** Turns the plan into tables of addresses, which the engine's kernels run. */
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import { type CopyRange, isSingleRun, type Transfer } from "../compiled/copies.js";
import { type Type, typeNamed } from "../target/type.js";
import type { VertexType } from "../vertex/vertex-type.js";
import { Image } from "./image.js";
import { MoveList, type Table } from "./moves.js";
import { Shortcuts, scratchBytesNeeded } from "./shortcuts.js";
import { type LinkedComputeSet, linkComputeSet } from "./vertices.js";

/** Moves between tiles and the host. The host's end of each is an offset into the tensor's bytes. */
export interface LinkedTransfer extends Table {
  readonly type: Type;
  readonly bytes: number;
  /** Whether the runs are so few or long that the host does best to copy each run itself, with no staging. */
  readonly isDirect: boolean;
  /** With a transposition, the moves keep the variable's order, and the transposition gives the tensor's. */
  readonly transposition: Table | undefined;
}

export interface LinkedStep {
  readonly moves: Table | undefined;
  readonly fromTiles: readonly LinkedTransfer[];
  readonly toTiles: readonly LinkedTransfer[];
}

export interface Linked {
  readonly image: Image;
  /** Memory outside the tiles, for one step's gathers or one transfer's staging. */
  readonly scratch: number;
  readonly steps: readonly LinkedStep[];
  readonly computeSets: readonly LinkedComputeSet[];
  readonly hostReads: ReadonlyMap<string, LinkedTransfer>;
  readonly hostWrites: ReadonlyMap<string, LinkedTransfer>;
  readonly initialValues: readonly LinkedTransfer[];
  /** Moves to make once, after the initial values are in. */
  readonly atLoad: Table | undefined;
}

const DIRECT = { runs: 4, bytesPerRun: 2048 };

function isDirect(copies: Int32Array, { first, end, bytes }: Transfer): boolean {
  if (end - first > Math.max(DIRECT.runs, bytes / DIRECT.bytesPerRun)) return false;
  for (let copy = first; copy < end; copy++) if (!isSingleRun(copies, copy)) return false;
  return true;
}

/** With `takeShortcuts` false, every copy of the plan is made, to the address that the allocator gave. */
export function link(
  compiled: CompiledGraph,
  vertexTypes: readonly VertexType[],
  takeShortcuts: boolean,
): Linked {
  const { plan } = compiled;
  const image = new Image(compiled);
  let stagingBytes = 0;
  const linkTransfer = (transfer: Transfer, direction: "to-buffer" | "from-buffer"): LinkedTransfer => {
    const tableOf = (copies: CopyRange): Table => {
      const moves = new MoveList(image, plan.copies);
      moves.add(copies, 0, direction);
      return moves.finish();
    };
    const hops = takeShortcuts ? transfer.inTwoHops : undefined;
    const linked = {
      ...tableOf(hops?.inOrder ?? transfer),
      type: typeNamed(transfer.type),
      bytes: transfer.bytes,
      isDirect: isDirect(plan.copies, transfer),
      transposition: hops && tableOf(hops.transposition),
    };
    if (!linked.isDirect) stagingBytes = Math.max(stagingBytes, transfer.bytes * (hops ? 2 : 1));
    return linked;
  };
  const toHost = (transfer: Transfer): LinkedTransfer => linkTransfer(transfer, "to-buffer");
  const fromHost = (transfer: Transfer): LinkedTransfer => linkTransfer(transfer, "from-buffer");

  const steps = plan.steps.map(({ deliveries, fromTiles, toTiles }): LinkedStep => {
    const moves = deliveries.length > 0 ? new MoveList(image, plan.copies) : undefined;
    for (const delivery of deliveries) moves?.add(delivery, image.addresses[delivery.piece], "to-buffer");
    return { moves: moves?.finish(), fromTiles: fromTiles.map(toHost), toTiles: toTiles.map(fromHost) };
  });
  const hostReads = new Map([...plan.hostReads].map(([handle, transfer]) => [handle, toHost(transfer)]));
  const hostWrites = new Map([...plan.hostWrites].map(([handle, transfer]) => [handle, fromHost(transfer)]));
  const initialValues = plan.initialValues.map(fromHost);

  const scratch = image.reserve(Math.max(stagingBytes, takeShortcuts ? scratchBytesNeeded(compiled) : 0));
  const shortcuts = takeShortcuts ? new Shortcuts(compiled, image, scratch) : undefined;
  const computeSets = plan.computeSets.map((computeSet) =>
    linkComputeSet(compiled, vertexTypes, image, computeSet, shortcuts),
  );
  return {
    image,
    scratch,
    steps,
    computeSets,
    hostReads,
    hostWrites,
    initialValues,
    atLoad: shortcuts?.atLoad.finish(),
  };
}
