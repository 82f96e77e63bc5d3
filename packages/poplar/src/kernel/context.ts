import type { I32 } from "../ir/builder.js";
import type { KernelObserver } from "./observer.js";

/** The kernel whose code is being generated. */
export interface KernelContext {
  /** Absent in the fast form. */
  readonly observer: KernelObserver | undefined;
  readonly stochasticRounding: boolean;
  /** The address of the tile's context. */
  readonly tileContext: I32;
  /** Told when code that rounds to half is emitted. */
  onRounding(): void;
}

let current: KernelContext | undefined;

export function currentKernel(): KernelContext {
  if (!current) throw new TypeError("This can be emitted only inside a kernel.");
  return current;
}

export function withKernel(context: KernelContext, emit: () => void): void {
  const outer = current;
  current = context;
  try {
    emit();
  } finally {
    current = outer;
  }
}
