import type { Type } from "@emu/poplar";

/** A template's name with its arguments: `templateVertex("Triad", FLOAT, 2)` is `"Triad<float,2>"`. */
export function templateVertex(
  name: string,
  ...args: readonly (Type | string | number | bigint | boolean)[]
): string {
  return args.length === 0 ? name : `${name}<${args.join(",")}>`;
}
