/** The C++ that is generated for each vertex class, and the names by which the later stages know its parts. */
import type { VertexClass } from "./classes.js";

export interface GlueNames {
  /** Loads the fields from the record, and calls `compute`: for a MultiVertex, once for each worker. */
  readonly run: string;
  /** All that runs on an IPU's worker. */
  readonly compute: string;
  /** A flag that the build defines: whether the vertex's workers wait for each other. */
  readonly waits: string;
}

export function glueNames(entry: number): GlueNames {
  return { run: `__emu_vertex_${entry}`, compute: `__emu_compute_${entry}`, waits: `__emu_waits_${entry}` };
}

/** `__emu_shape_N` describes the class. */
export function glueFor({ spelling, members }: VertexClass, entry: number): string {
  const self = `__emu_class_${entry}`;
  const { run, compute, waits } = glueNames(entry);
  const numbers = members.flatMap((member) =>
    ["access", "form", "type", "align"].map((part) => `__emu::field<decltype(${self}::${member})>.${part}`),
  );
  return `
using ${self} = ${spelling};
extern "C" const int __emu_shape_${entry}[] = {${[`__emu::kind<${self}>`, ...numbers]}};
extern "C" const bool ${waits};
extern "C" void ${compute}(void *self, unsigned worker) { __emu::compute<${self}>(self, worker); }
extern "C" void ${run}() { __emu::run<${[self, compute, ...members.map((member) => `&${self}::${member}`)]}>(${waits}); }
`;
}
