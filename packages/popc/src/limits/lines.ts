/** Lets a failure within a header, or within the runtime, name the user's line. */
import { CHECK_STACK, COUNT_WAIT, NOTE_LINE, POLL } from "../hooks.js";
import type { CallGraph } from "../ir/calls.js";
import type { Sites } from "../ir/lines.js";
import { linesOf, type Module, rewrite } from "../ir/module.js";
import { calleeOf } from "../ir/syntax.js";

const ENDINGS = ["abort", "exit", "_Exit", "quick_exit"];
const WITHOUT_SITE = new RegExp(String.raw`@(?:${POLL.name}|${COUNT_WAIT.name}|${CHECK_STACK})\(.*i32 0\)`);

export function noteLines(source: Module, calls: CallGraph, sites: Sites): void {
  const functions = [...source.functions.values()];
  const lineless = functions.filter((fn) => linesOf(fn).some((line) => WITHOUT_SITE.test(line)));
  const needLine = calls.reaching([...ENDINGS, ...lineless.map(({ name }) => name)]);
  for (const fn of functions)
    if (needLine.has(fn.name))
      rewrite(fn, (line) => {
        const site = needLine.has(calleeOf(line)) && sites.of(line);
        return site ? [NOTE_LINE.call(site), line] : line;
      });
}
