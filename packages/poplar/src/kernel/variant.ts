import type { HalfOverflow } from "../target/half.js";
import type { KernelObserver } from "./observer.js";

/** How halves are rounded. */
export interface RoundingMode {
  readonly halfOverflow: HalfOverflow;
  readonly stochasticRounding: boolean;
}

/** Everything outside a kernel's definition that changes its code. */
export interface KernelVariant extends RoundingMode {
  readonly sharedMemory: boolean;
  /** Absent in the fast form. */
  readonly observer: KernelObserver | undefined;
}

export function variantKey({
  sharedMemory,
  halfOverflow,
  stochasticRounding,
  observer,
}: KernelVariant): string {
  return `${sharedMemory} ${halfOverflow} ${stochasticRounding} ${observer?.key}`;
}
