/** Runs vertices that are written in TypeScript. */
import { PoplarError, show } from "../base/errors.js";
import { checkEstimate } from "../compiler/cost/vertices.js";
import type { VertexRecords } from "../compiler/link/vertices.js";
import { NUM_WORKERS } from "../target/architectures.js";
import { fieldOffset, type ScriptCodelet } from "../vertex/codelet.js";
import type { Supervisor, WorkerContext } from "../vertex/define-vertex.js";
import { type FieldInfo, VertexType } from "../vertex/vertex-type.js";
import { type Element, makeEdge } from "./edges.js";
import type { Runtime } from "./runtime.js";

type Bound = Record<string, unknown>;

/** A vertex threw, or returned false. */
export interface ScriptFailure {
  readonly vertex: number;
  readonly message: string;
  readonly cause: unknown;
}

const WORKERS: readonly WorkerContext[] = Array.from({ length: NUM_WORKERS }, (_, workerId) =>
  Object.freeze({ workerId, numWorkers: NUM_WORKERS }),
);

/** Thrown to unwind a supervisor whose worker returned false. */
class ReturnedFalse extends Error {}

function compute(type: VertexType, fields: Bound, context: WorkerContext | Supervisor): void {
  if ((type.codelet as ScriptCodelet).compute(fields as never, context as never) === false)
    throw new ReturnedFalse(`the compute of ${show(type.name)} returned false`);
}

function checkLaunch(worker: VertexType, fields: Bound): void {
  if (
    !(worker instanceof VertexType) ||
    worker.codelet.language !== "typescript" ||
    worker.kind === "supervisor"
  ) {
    throw new PoplarError(
      "invalid-vertex",
      `A supervisor runs a plain or multi vertex from defineVertex, not ${show(worker)}.`,
    );
  }
  const missing = worker.fields.find(({ name }) => fields?.[name] === undefined);
  if (missing)
    throw new PoplarError(
      "unconnected",
      `The worker ${show(worker.name)} was run without its field ${show(missing.name)}.`,
    );
}

/** Workers run as they are launched, which is one of the orders that the hardware allows. */
function makeSupervisor(): Supervisor {
  let launched = 0;
  return {
    run(worker, fields) {
      checkLaunch(worker, fields);
      compute(worker, { ...fields }, WORKERS[launched++ % NUM_WORKERS]);
    },
    runAll(worker, fields) {
      for (const context of WORKERS) {
        const own: Bound = Array.isArray(fields) ? fields[context.workerId] : fields;
        checkLaunch(worker, own);
        compute(worker, { ...own }, context);
      }
    },
    sync() {
      launched = 0;
    },
  };
}

function bindField(runtime: Runtime, tile: number, field: FieldInfo, slot: number): unknown {
  const { words } = runtime;
  const edge = (pair: number): unknown =>
    makeEdge(runtime, tile, field.type, words[pair / 4], words[pair / 4 + 1]);
  if (field.form === "list")
    return Array.from({ length: words[slot / 4 + 1] }, (_, row) => edge(words[slot / 4] + row * 8));
  return field.access === "state" && field.form === "scalar"
    ? makeEdge(runtime, tile, field.type, slot, 1)[0]
    : edge(slot);
}

/** Runs each vertex in turn, and stops at the first that fails. Estimates that follow the data go in `cycles`. */
export function runScriptVertices(
  runtime: Runtime,
  records: VertexRecords,
  cycles: Float64Array,
): ScriptFailure | undefined {
  const { type, tiles, cycles: given } = records.group;
  const estimate = (type.codelet as ScriptCodelet).cycles;
  const scalars = type.fields.filter((field) => field.access === "state" && field.form === "scalar");
  for (let vertex = 0; vertex < records.count; vertex++) {
    const record = records.address + vertex * records.recordBytes;
    const fields: Bound = {};
    for (const field of type.fields)
      fields[field.name] = bindField(runtime, tiles[vertex], field, record + fieldOffset(field.index));
    const before = scalars.map((field) => fields[field.name]);
    try {
      if (estimate && given[vertex] < 0) cycles[vertex] = checkEstimate(type, estimate(fields as never));
      if (type.kind === "multi") for (const context of WORKERS) compute(type, fields, context);
      else compute(type, fields, type.kind === "supervisor" ? makeSupervisor() : WORKERS[0]);
      // As in C++, state that a vertex assigns is still there the next time that it runs.
      for (const [i, field] of scalars.entries()) {
        if (!Object.is(fields[field.name], before[i]))
          makeEdge(runtime, tiles[vertex], field.type, record + fieldOffset(field.index), 1)[0] = fields[
            field.name
          ] as Element;
      }
    } catch (cause) {
      if (cause instanceof ReturnedFalse) return { vertex, message: cause.message, cause: undefined };
      return {
        vertex,
        message: `it threw ${cause instanceof Error ? `${cause.name}: ${cause.message}` : show(cause)}`,
        cause,
      };
    }
  }
  return undefined;
}
