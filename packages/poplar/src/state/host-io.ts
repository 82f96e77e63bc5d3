import { checkEnum } from "../base/enums.js";
import { checkInteger, PoplarError, show } from "../base/errors.js";
import { checkDeviceType, type Type } from "../target/type.js";
import { MAX_ELEMENTS } from "../tensor/shape.js";

/** A named place on the host that a `Copy` moves `numElements()` elements to or from. */
export class HostEndpoint {
  /** @internal */
  constructor(
    /** @internal */
    readonly owner: object,
    private readonly name: string,
    private readonly type: Type,
    private readonly length: number,
  ) {
    checkHandle(name);
    checkDeviceType(`The type of ${show(name)}`, type);
    checkInteger(`The number of elements of ${show(name)}`, length, 0, MAX_ELEMENTS);
  }

  /** The name that the engine knows it by. */
  handle(): string {
    return this.name;
  }
  elementType(): Type {
    return this.type;
  }
  /** The elements that one copy moves. */
  numElements(): number {
    return this.length;
  }
}

/** Whether each replica has a stream of its own from the host, or all receive the data of one. */
export const ReplicatedStreamMode = { REPLICATE: "REPLICATE", BROADCAST: "BROADCAST" } as const;
/** One of `ReplicatedStreamMode`'s values. */
export type ReplicatedStreamMode = (typeof ReplicatedStreamMode)[keyof typeof ReplicatedStreamMode];

/** A FIFO between the host and the device. */
export class DataStream extends HostEndpoint {
  /** @internal */
  constructor(
    owner: object,
    handle: string,
    type: Type,
    numElements: number,
    readonly direction: "host-to-device" | "device-to-host",
    private readonly mode: ReplicatedStreamMode = "REPLICATE",
  ) {
    super(owner, handle, type, numElements);
    checkEnum(`The stream ${show(handle)}`, "ReplicatedStreamMode", ReplicatedStreamMode, mode);
  }

  replicatedMode(): ReplicatedStreamMode {
    return this.mode;
  }
}

/** Memory outside the tiles that holds `getRepeats()` rows of `numElements()` elements. */
export class RemoteBuffer extends HostEndpoint {
  /** @internal */
  constructor(
    owner: object,
    handle: string,
    type: Type,
    numElements: number,
    private readonly repeats: number,
  ) {
    super(owner, handle, type, numElements);
    checkInteger(`The number of bytes in a row of ${show(handle)}`, numElements * type.size, 0, 2 ** 32);
    checkInteger(`The repeats of ${show(handle)}`, repeats, 1, 2 ** 32);
  }

  getRepeats(): number {
    return this.repeats;
  }
}

/** The type and length of one argument of a host function. */
export interface HostFunctionArgument {
  readonly type: Type;
  readonly numElements: number;
}

/** A callback on the host that a `Call` runs, with tensors going in and out. */
export class HostFunction {
  /** @internal */
  constructor(
    /** @internal */
    readonly owner: object,
    private readonly name: string,
    readonly inputs: readonly HostFunctionArgument[],
    readonly outputs: readonly HostFunctionArgument[],
  ) {
    checkHandle(name);
    if (!Array.isArray(inputs) || !Array.isArray(outputs)) {
      throw new PoplarError(
        "invalid-argument",
        `The host function ${show(name)} needs two arrays of { type, numElements }.`,
      );
    }
    for (const argument of [...inputs, ...outputs]) {
      checkDeviceType(`An argument's type in ${show(name)}`, argument?.type);
      checkInteger(`An argument's numElements in ${show(name)}`, argument.numElements, 0, MAX_ELEMENTS);
    }
  }

  /** The name that the engine knows it by. */
  handle(): string {
    return this.name;
  }
}

function checkHandle(handle: unknown): void {
  if (typeof handle !== "string")
    throw new PoplarError("invalid-argument", `A handle must be a string, but is ${show(handle)}.`);
}

/** Adds `value` under a handle that must be new. */
export function register<T>(handles: Map<string, T>, what: string, handle: string, value: T): T {
  checkHandle(handle);
  if (handles.has(handle))
    throw new PoplarError(
      "duplicate-handle",
      `There is already a ${what} called ${show(handle)}. Choose another name.`,
    );
  handles.set(handle, value);
  return value;
}
