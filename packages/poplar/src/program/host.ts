/** The programs that talk to the host, or wait for it. */
import { checkEnum } from "../base/enums.js";
import { checkInstance } from "../base/errors.js";
import type { DebugContextLike } from "../debug/debug-info.js";
import { Tensor } from "../tensor/tensor.js";
import { checkScalar } from "./control.js";
import type { HostRequest, ProgramBody } from "./node.js";
import { PrintTensorFmt } from "./print-format.js";
import { FixedProgram } from "./program.js";

export function hostBody(
  action: HostRequest,
  reads: readonly Tensor[] = [],
  writes: readonly Tensor[] = [],
): ProgramBody {
  return { kind: "host", action, reads, writes };
}

function printBody(title: string, value: unknown, format: PrintTensorFmt): ProgramBody {
  const tensor = checkInstance("The tensor to print", value, Tensor);
  return hostBody(
    { kind: "print", title, shape: tensor.sizes, format },
    tensor.metadata ? [tensor, tensor.metadata] : [tensor],
  );
}

/** Prints a tensor on the host. */
export class PrintTensor extends FixedProgram {
  constructor(tensor: Tensor, debugContext?: DebugContextLike);
  constructor(title: string, tensor: Tensor, debugContext?: DebugContextLike);
  constructor(title: string, tensor: Tensor, format: PrintTensorFmt, debugContext?: DebugContextLike);
  constructor(...args: unknown[]) {
    const title = typeof args[0] === "string" ? (args.shift() as string) : "";
    const tensor = args.shift();
    const format =
      args[0] instanceof PrintTensorFmt ? (args.shift() as PrintTensorFmt) : new PrintTensorFmt();
    super("PrintTensor", printBody(title, tensor, format), args[0] as DebugContextLike | undefined);
  }
}

/** Stops the run with the error `aborted`. */
export class Abort extends FixedProgram {
  constructor(message = "", debugContext?: DebugContextLike) {
    super("Abort", hostBody({ kind: "abort", message: String(message) }), debugContext);
  }
}

/** Stops the run with the error `aborted` if `predicate` is not 0. */
export class AbortOnCondition extends FixedProgram {
  constructor(predicate: Tensor, message = "", debugContext?: DebugContextLike) {
    const reads = [checkScalar("AbortOnCondition's predicate", predicate)];
    super("AbortOnCondition", hostBody({ kind: "abort", message: String(message) }, reads), debugContext);
  }
}

/** Prints a tensor, then stops the run with the error `aborted`. */
export class ErrorProgram extends FixedProgram {
  constructor(message: string, tensor: Tensor, debugContext?: DebugContextLike) {
    const children = [
      new PrintTensor(message, tensor, debugContext).toNode(),
      new Abort(message, debugContext).toNode(),
    ];
    super("ErrorProgram", { kind: "sequence", children }, debugContext);
  }
}

/** Which tiles a sync waits for: those of each IPU, or those of all. */
export const SyncType = { INTERNAL: "INTERNAL", EXTERNAL: "EXTERNAL", GLOBAL: "GLOBAL" } as const;
/** One of `SyncType`'s values. */
export type SyncType = (typeof SyncType)[keyof typeof SyncType];

/** Waits for every tile. It only costs cycles: each step ends with a sync anyway. */
export class Sync extends FixedProgram {
  constructor(type: SyncType = SyncType.INTERNAL, debugContext?: DebugContextLike) {
    checkEnum("Sync", "SyncType", SyncType, type);
    super("Sync", hostBody({ kind: "sync", global: type !== SyncType.INTERNAL }), debugContext);
  }
}
