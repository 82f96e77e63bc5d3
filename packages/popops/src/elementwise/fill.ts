import {
  type DebugContextLike,
  type Graph,
  type HostValue,
  PoplarError,
  type Sequence,
  type Tensor,
  UNSIGNED_CHAR,
} from "@emu/poplar";
import { checkCall } from "@emu/poputil/internal";
import { Const } from "../expr/build.js";
import { applyInto, type Call } from "./apply.js";

function fillWith(call: Call, t: Tensor, value: HostValue): void {
  checkCall(call.api, call.graph, { t }, call.prog);
  if (t.hasMetadata() && value !== 0)
    throw new PoplarError(
      "unsupported-type",
      `${call.api}: only 0 is the same in every format of quarter. Fill a half tensor, and cast it.`,
    );
  applyInto(call, Const(value), [], t.hasMetadata() ? t.reinterpret(UNSIGNED_CHAR) : t);
}

/** Sets every element of `t` to `fillValue`. */
export function fill(
  graph: Graph,
  t: Tensor,
  prog: Sequence,
  fillValue: HostValue,
  debugContext?: DebugContextLike,
): void {
  fillWith({ api: "fill", graph, prog, args: { t, fillValue }, debugContext }, t, fillValue);
}

/** Sets every element of `t` to 0. */
export function zero(graph: Graph, t: Tensor, prog: Sequence, debugContext?: DebugContextLike): void {
  fillWith({ api: "zero", graph, prog, args: { t }, debugContext }, t, 0);
}
