import type { Callable } from "../../bridge/server.js";

/** What calls the method of this name, if one of the classes has it. */
export function methodNamed(
  classes: readonly { readonly prototype: object }[],
  name: string,
): ((target: object, args: readonly unknown[]) => unknown) | undefined {
  if (!classes.some(({ prototype }) => name in prototype)) return undefined;
  return (target, args) => (target as Record<string, Callable>)[name](...args);
}
