/** Keeps the constructors of static data in order. */
import type { Module } from "./module.js";

const LIST = /^@llvm\.global_ctors = .*$/m;
const PRIORITY = /(?<=\{ i32 )\d+(?=, ptr @)/g;
/** The libraries keep the priorities below this one. */
const FIRST_PRIORITY = 101;

/** LLVM runs a constructor while compiling if it can, even before an earlier one of the same priority that it cannot. */
export function orderConstructors(module: Module): void {
  module.rest = module.rest.replace(LIST, (list) => {
    const order = [...list.matchAll(PRIORITY)]
      .sort((a, b) => Number(a[0]) - Number(b[0]))
      .map(({ index }) => index);
    return list.replace(PRIORITY, (_, at: number) => `${FIRST_PRIORITY + order.indexOf(at)}`);
  });
}
