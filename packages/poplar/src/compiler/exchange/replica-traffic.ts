/** What an exchange between replicas moves. All the replicas wait for the busiest, so the busiest stands for each. */
import { largest } from "../../base/arithmetic.js";
import { getOrCreate } from "../../base/memo.js";
import type { Transfer } from "../../compiled/copies.js";
import type { Traffic } from "../../compiled/traffic.js";
import type { ReplicaAction, Route } from "../../program/host-action.js";
import type { TrafficCounter } from "./traffic.js";

/** The most values of `item` that some routes have for one `replica`. */
function mostDistinct(routes: readonly Route[], replica: keyof Route, item: keyof Route): number {
  const items = new Map<number, Set<number>>();
  for (const route of routes) getOrCreate(items, route[replica], () => new Set<number>()).add(route[item]);
  return largest(Array.from(items.values(), ({ size }) => size));
}

const leaves = ({ from, to }: Route): boolean => from !== to;

/** Replicas are joined in a ring, so hearing from several takes a round for each. */
export function roundsOf({ routes }: ReplicaAction): number {
  return mostDistinct(routes.filter(leaves), "to", "from");
}

/** A row that several replicas receive is passed along the ring, so its own replica sends it once. */
export function replicaTraffic(
  counter: TrafficCounter,
  { routes, fromRows, toRows }: ReplicaAction,
  source: Transfer,
  destination: Transfer,
): Traffic {
  const [leaving, staying] = [routes.filter(leaves), routes.filter((route) => !leaves(route))];
  counter.countShare(source, "sent", mostDistinct(leaving, "from", "fromRow") / fromRows);
  counter.countShare(destination, "received", mostDistinct(leaving, "to", "toRow") / toRows);
  counter.countShare(destination, "local", mostDistinct(staying, "to", "toRow") / toRows);
  return counter.finish();
}
