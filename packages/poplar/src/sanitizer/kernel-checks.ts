/** Answers the calls that checked WebAssembly makes, from kernels and from compiled code. */
import type { CheckImports } from "../kernel/checks.js";
import { NO_ROW } from "../kernel/mailbox.js";
import { extentOf } from "./faults.js";
import { PointerChecks } from "./pointer-checks.js";
import type { Rules } from "./rules.js";

export function checkImports(rules: Rules): WebAssembly.ModuleImports {
  const imports: CheckImports = {
    access(kind, address, bytes, align, field, row, begin, length) {
      const extent = extentOf(
        rules.records.type.fields[field],
        row === NO_ROW ? undefined : row,
        begin >>> 0,
        length,
      );
      // A signed distance, so that an index just below 0 is reported as such.
      return rules.pointerAccess(extent, kind, extent.begin + ((address - begin) | 0), bytes >>> 0, align);
    },
    index: (index, limit) => rules.indexOutOfRange(index >>> 0, limit >>> 0),
    enter: (record) => rules.enter(record >>> 0),
    leave: () => rules.leave(),
    launch: () => rules.launch(),
    join: () => rules.join(),
    sync: () => rules.sync(),
  };
  return { ...imports, ...new PointerChecks(rules).imports() };
}
