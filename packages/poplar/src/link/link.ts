/** Turns the plan into tables of addresses, which the engine's kernels run. */
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import type { Transfer } from "../compiled/copies.js";
import type { Plan } from "../compiled/plan.js";
import type { Step } from "../compiled/steps.js";
import { NO_WHOLES } from "../compiled/wholes.js";
import type { VertexType } from "../vertex/vertex-type.js";
import { Layout } from "./layout.js";
import type { Loading } from "./loading.js";
import type { Loans } from "./loans.js";
import { MoveList, type Moves } from "./moves.js";
import { placeOffTiles } from "./off-tiles.js";
import type { Partition } from "./partition.js";
import { scratchBytesNeeded } from "./scratch.js";
import { takeShortcuts } from "./shortcuts.js";
import { type LinkedTransfer, TransferLinker } from "./transfers.js";
import { type LinkedComputeSet, linkComputeSet } from "./vertices.js";
import { linkWhole, withoutCovered } from "./wholes.js";

export interface LinkedStep {
  readonly moves: Moves | undefined;
  readonly fromTiles: readonly LinkedTransfer[];
  readonly toTiles: readonly LinkedTransfer[];
}

/** The same for every replica. */
export interface Linked {
  readonly layout: Layout;
  /** In a checked run, what to add to an address on the tiles to find its shadow. */
  readonly shadowOffset: number;
  readonly steps: readonly LinkedStep[];
  readonly computeSets: readonly LinkedComputeSet[];
  readonly hostReads: ReadonlyMap<string, LinkedTransfer>;
  readonly hostWrites: ReadonlyMap<string, LinkedTransfer>;
  readonly initialValues: readonly LinkedTransfer[];
  readonly loading: Loading | undefined;
}

/** The vertices must be linked first, since a loan's moves point into their records. */
function linkCopy({ copies }: Plan, layout: Layout, step: Step, loans: Loans | undefined): Moves | undefined {
  if (step.deliveries.length === 0) return undefined;
  const moves = new MoveList(layout);
  for (const delivery of step.deliveries) {
    const { piece } = delivery;
    if (!loans?.of(piece))
      moves.add(copies, delivery, layout.imageOf(piece), layout.addressOf(piece), "to-buffer");
  }
  for (const { variable, words, values } of loans?.by(step) ?? [])
    moves.addWords(layout.images[layout.partition.homes[variable]], words, values);
  return moves.finish();
}

/**
 * A checked run makes every copy of the plan, to the address that the allocator gave. Only an unchecked one may have
 * `wholes`, and each of their variables must lie in one image. Throws `ImageOverflow`.
 */
export function link(
  given: CompiledGraph,
  vertexTypes: readonly VertexType[],
  partition: Partition,
  isChecked: boolean,
  wholes = NO_WHOLES,
): Linked {
  const compiled = withoutCovered(given, wholes);
  const { plan } = compiled;
  const offTiles =
    wholes.forms.length > 0 ? placeOffTiles(compiled, vertexTypes, wholes, partition) : undefined;
  const layout = new Layout(compiled, partition, offTiles);
  const transferLinker = new TransferLinker(plan.copies, layout, !isChecked);
  const toHost = (transfer: Transfer): LinkedTransfer => transferLinker.link(transfer, "to-buffer");
  const fromHost = (transfer: Transfer): LinkedTransfer => transferLinker.link(transfer, "from-buffer");

  const transfers = plan.steps.map(({ operation, fromTiles, toTiles }) => ({
    fromTiles: fromTiles.map(toHost),
    // Only shadows hear of a WriteUndef.
    toTiles: isChecked || operation.kind !== "writeUndef" ? toTiles.map(fromHost) : [],
  }));
  const hostReads = new Map([...plan.hostReads].map(([handle, transfer]) => [handle, toHost(transfer)]));
  const hostWrites = new Map([...plan.hostWrites].map(([handle, transfer]) => [handle, fromHost(transfer)]));
  const initialValues = plan.initialValues.map((transfer) =>
    transferLinker.link(transfer, "from-buffer", layout.atLoad),
  );

  const gathered = isChecked ? [] : scratchBytesNeeded(compiled, wholes, partition);
  for (const image of layout.images)
    image.scratch = image.reserve(
      Math.max(transferLinker.stagingBytes.get(image) ?? 0, gathered[image.index] ?? 0),
    );
  const shortcuts = isChecked ? undefined : takeShortcuts(compiled, vertexTypes, wholes, layout);
  const computeSets = plan.computeSets.map((computeSet) =>
    linkComputeSet(compiled, vertexTypes, layout, computeSet, shortcuts?.byImage),
  );
  for (const form of wholes.forms)
    for (const [i, linked] of linkWhole(compiled, wholes, form, layout, shortcuts?.byImage ?? []).entries())
      computeSets[form.computeSets[i]] = linked;
  const steps = plan.steps.map(
    (step): LinkedStep => ({ moves: linkCopy(plan, layout, step, shortcuts?.loans), ...transfers[step.id] }),
  );
  const loading = shortcuts?.kept.finish();
  const shadowOffset = isChecked ? layout.reserveShadows() : 0;
  return { layout, shadowOffset, steps, computeSets, hostReads, hostWrites, initialValues, loading };
}
