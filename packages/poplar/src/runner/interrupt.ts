/** Lets a program in another process stop a run, which never returns to the event loop. */
let check: (() => void) | undefined;

/** From now on every run calls `throwIfInterrupted` before each step. */
export function setInterruptCheck(throwIfInterrupted: (() => void) | undefined): void {
  check = throwIfInterrupted;
}

export function checkInterrupt(): void {
  check?.();
}
