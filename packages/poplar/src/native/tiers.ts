/** Whether the system's compiler is at work on kernels in the background. */
export function isCompilingKernels(): boolean {
  return false;
}
