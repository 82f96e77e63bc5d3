/** One instance's part in an exchange between replicas. Every instance works this out alike, so messages need no labels. */
import { mix, range } from "../base/arithmetic.js";
import { getOrCreate } from "../base/memo.js";
import type { Plan } from "../compiled/plan.js";
import { replicaActionOf, type Step } from "../compiled/steps.js";
import type { ReplicaAction } from "../program/host-action.js";
import type { LocalReplicas } from "./job.js";

/** A row of a local replica's source. */
export interface SourceRow {
  readonly replica: number;
  readonly row: number;
}

/** A row of a destination, which is the `slot`th of those that `instance` has for this one. */
export interface Arrival {
  readonly row: number;
  readonly instance: number;
  readonly slot: number;
}

export interface Round {
  /** Equal for instances that make the same exchange. */
  readonly key: string;
  /** Tells apart two exchanges of one line. It reads after the step's name. */
  readonly details: string;
  readonly rowBytes: number;
  /** For each instance, the rows that its replicas need from here, each once. */
  readonly sends: readonly (readonly SourceRow[])[];
  /** For each local replica. */
  readonly arrivals: readonly (readonly Arrival[])[];
}

/** At a program's end the replicas only wait for each other. */
export const NO_ROUND: Round = { key: "end", details: "", rowBytes: 0, sends: [], arrivals: [] };

export function planRound(
  { steps }: Plan,
  step: Step,
  { routes, fromRows, terms }: ReplicaAction,
  { job, count }: LocalReplicas,
): Round {
  const sends = range(job.numInstances).map((): SourceRow[] => []);
  const arrivals = range(count).map((): Arrival[] => []);
  const slots = new Map<number, Map<number, number>>();
  let digest = routes.length;
  for (const { from, fromRow, to, toRow } of routes) {
    digest = [from, fromRow, to, toRow].reduce(mix, digest);
    const [sender, receiver] = [Math.floor(from / count), Math.floor(to / count)];
    if (sender !== job.instance && receiver !== job.instance) continue;
    const message = getOrCreate(slots, sender * job.numInstances + receiver, () => new Map<number, number>());
    const slot = getOrCreate(message, from * fromRows + fromRow, () => message.size);
    if (sender === job.instance) sends[receiver][slot] = { replica: from % count, row: fromRow };
    if (receiver === job.instance) arrivals[to % count].push({ row: toRow, instance: sender, slot });
  }
  // One instance may have steps that the others lack, such as a PrintTensor, so only exchanges are numbered.
  const ordinal = steps.slice(0, step.id).filter(replicaActionOf).length;
  const { type, bytes } = step.fromTiles[0];
  const details = ` (${bytes} bytes of ${type}${terms && `, ${terms}`})`;
  return {
    key: `${ordinal} ${step.label} ${digest}${details}`,
    details,
    rowBytes: bytes / fromRows,
    sends,
    arrivals,
  };
}
