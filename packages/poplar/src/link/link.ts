/** Turns the plan into tables of addresses, which the engine's kernels run. */
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import type { CopyRange, Transfer } from "../compiled/copies.js";
import type { Plan } from "../compiled/plan.js";
import type { Step } from "../compiled/steps.js";
import { NO_WHOLES } from "../compiled/wholes.js";
import { type Type, typeNamed } from "../target/type.js";
import type { VertexType } from "../vertex/vertex-type.js";
import { type Addresses, Image } from "./image.js";
import type { Loading } from "./loading.js";
import type { Loans } from "./loans.js";
import { MoveList, type Table } from "./moves.js";
import { placeOffTiles } from "./off-tiles.js";
import { Shortcuts, scratchBytesNeeded } from "./shortcuts.js";
import { type LinkedComputeSet, linkComputeSet } from "./vertices.js";
import { linkWhole, wholeScratchBytes, withoutCovered } from "./wholes.js";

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
  /** In a checked run, what to add to an address on the tiles to find its shadow. */
  readonly shadowOffset: number;
  readonly steps: readonly LinkedStep[];
  readonly computeSets: readonly LinkedComputeSet[];
  readonly hostReads: ReadonlyMap<string, LinkedTransfer>;
  readonly hostWrites: ReadonlyMap<string, LinkedTransfer>;
  readonly initialValues: readonly LinkedTransfer[];
  readonly loading: Loading | undefined;
}

const DIRECT = { runs: 4, bytesPerRun: 2048 };

/** The vertices must be linked first, since a loan's moves point into their records. */
function linkCopy({ copies }: Plan, image: Image, step: Step, loans: Loans | undefined): Table | undefined {
  if (step.deliveries.length === 0) return undefined;
  const moves = new MoveList(image);
  for (const delivery of step.deliveries)
    if (!loans?.of(delivery.piece)) moves.add(copies, delivery, image.addressOf(delivery.piece), "to-buffer");
  for (const loan of loans?.by(step) ?? []) moves.addWords(loan.words, loan.values);
  return moves.finish();
}

/**
 * With `takeShortcuts` false, every copy of the plan is made, to the address that the allocator gave. Only with
 * shortcuts may there be `wholes`.
 */
export function link(
  given: CompiledGraph,
  vertexTypes: readonly VertexType[],
  takeShortcuts: boolean,
  wholes = NO_WHOLES,
): Linked {
  const compiled = withoutCovered(given, wholes);
  const { plan } = compiled;
  const image = new Image(
    compiled,
    wholes.forms.length > 0 ? placeOffTiles(compiled, vertexTypes, wholes) : undefined,
  );
  let stagingBytes = 0;
  const linkTransfer = (
    transfer: Transfer,
    direction: "to-buffer" | "from-buffer",
    addresses: Addresses = image,
  ): LinkedTransfer => {
    const movesOf = (copies: CopyRange): MoveList => {
      const moves = new MoveList(image);
      moves.add(plan.copies, copies, 0, direction, addresses);
      return moves;
    };
    const hops = takeShortcuts ? transfer.inTwoHops : undefined;
    const moves = movesOf(hops?.inOrder ?? transfer);
    const table = moves.finish();
    const linked = {
      ...table,
      type: typeNamed(transfer.type),
      bytes: transfer.bytes,
      isDirect:
        !hops && moves.isPlain && table.count <= Math.max(DIRECT.runs, transfer.bytes / DIRECT.bytesPerRun),
      transposition: hops && movesOf(hops.transposition).finish(),
    };
    if (!linked.isDirect) stagingBytes = Math.max(stagingBytes, transfer.bytes * (hops ? 2 : 1));
    return linked;
  };
  const toHost = (transfer: Transfer): LinkedTransfer => linkTransfer(transfer, "to-buffer");
  const fromHost = (transfer: Transfer): LinkedTransfer => linkTransfer(transfer, "from-buffer");

  const transfers = plan.steps.map(({ fromTiles, toTiles }) => ({
    fromTiles: fromTiles.map(toHost),
    toTiles: toTiles.map(fromHost),
  }));
  const hostReads = new Map([...plan.hostReads].map(([handle, transfer]) => [handle, toHost(transfer)]));
  const hostWrites = new Map([...plan.hostWrites].map(([handle, transfer]) => [handle, fromHost(transfer)]));
  const initialValues = plan.initialValues.map((transfer) =>
    linkTransfer(transfer, "from-buffer", image.atLoad),
  );

  const scratch = image.reserve(
    Math.max(stagingBytes, takeShortcuts ? scratchBytesNeeded(compiled) : 0, wholeScratchBytes(wholes)),
  );
  const shortcuts = takeShortcuts ? new Shortcuts(compiled, vertexTypes, wholes, image, scratch) : undefined;
  const computeSets = plan.computeSets.map((computeSet) =>
    linkComputeSet(compiled, vertexTypes, image, computeSet, shortcuts),
  );
  for (const form of wholes.forms)
    for (const [i, linked] of linkWhole(compiled, wholes, form, image, shortcuts as Shortcuts).entries())
      computeSets[form.computeSets[i]] = linked;
  const steps = plan.steps.map(
    (step): LinkedStep => ({ moves: linkCopy(plan, image, step, shortcuts?.loans), ...transfers[step.id] }),
  );
  return {
    image,
    scratch,
    shadowOffset: takeShortcuts ? 0 : image.reserve(image.tilesEnd - image.tilesBegin) - image.tilesBegin,
    steps,
    computeSets,
    hostReads,
    hostWrites,
    initialValues,
    loading: shortcuts?.kept.finish(),
  };
}
