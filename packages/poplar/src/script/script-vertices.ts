/** Runs vertices that are written in TypeScript. */
import { isPromise, notAwaited } from "../base/callbacks.js";
import { PoplarError, show } from "../base/errors.js";
import type { WarningCallback } from "../base/warnings.js";
import { checkEstimate } from "../compiler/cost/vertices.js";
import type { VertexRecords } from "../link/vertices.js";
import type { ImageRuntime } from "../runtime/image-runtime.js";
import { NUM_WORKERS } from "../target/architectures.js";
import { isHostValue } from "../target/host-data.js";
import { fieldOffset, forEachRow, type ScriptCodelet } from "../vertex/codelet.js";
import type { Edge, Supervisor, WorkerContext } from "../vertex/define-vertex.js";
import { type FieldInfo, VertexType } from "../vertex/vertex-type.js";
import { type EdgeOwner, type Element, edgeOfValue, makeEdge } from "./edges.js";
import type { BoundFields, ScriptObserver } from "./observer.js";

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

function compute(
  { warn }: Place,
  type: VertexType,
  fields: BoundFields,
  context: WorkerContext | Supervisor,
): void {
  const result = (type.codelet as ScriptCodelet).compute(fields as never, context as never);
  if (result === false) throw new ReturnedFalse(`the compute of ${show(type.name)} returned false`);
  if (isPromise(result)) warn(notAwaited(`The compute of ${show(type.name)}`));
}

function checkWorker(worker: VertexType): void {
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
}

/** What a worker sees for a field. A value is converted as C++ would, and one for a scalar input becomes an edge. */
function asDeclared(worker: VertexType, { name, form, access, type }: FieldInfo, given: unknown): unknown {
  if (given === undefined)
    throw new PoplarError(
      "unconnected",
      `The worker ${show(worker.name)} was run without its field ${show(name)}.`,
    );
  if (form !== "scalar" || !isHostValue(given)) return given;
  const edge = edgeOfValue(type, given);
  return access === "state" ? edge[0] : edge;
}

/** A vertex's fields, and the observer's view of them, which is what the user's code gets. */
interface Binding {
  readonly plain: BoundFields;
  readonly view: BoundFields;
}

/** Workers run as they are launched, which is one of the orders that the hardware allows. */
function makeSupervisor(place: Place, { plain, view }: Binding): Supervisor {
  const { observer } = place;
  let launched = 0;
  const launch = (worker: VertexType, fields: BoundFields, context: WorkerContext): void => {
    checkWorker(worker);
    // A supervisor that passes on all its fields reads only those that the worker declares.
    const own = { ...(fields === view ? plain : fields) };
    for (const field of worker.fields) own[field.name] = asDeclared(worker, field, fields?.[field.name]);
    observer?.launch(worker, own);
    compute(place, worker, own, context);
    observer?.join();
  };
  return {
    run: (worker, fields) => launch(worker, fields, WORKERS[launched++ % NUM_WORKERS]),
    runAll(worker, fields) {
      observer?.launchAll();
      for (const context of WORKERS)
        launch(worker, Array.isArray(fields) ? fields[context.workerId] : fields, context);
    },
    sync() {
      launched = 0;
      observer?.sync();
    },
  };
}

function isStateScalar(field: FieldInfo): boolean {
  return field.access === "state" && field.form === "scalar";
}

/** One vertex's place in memory. */
interface Place extends EdgeOwner {
  readonly record: number;
  readonly warn: WarningCallback;
}

function stateOf(place: Place, field: FieldInfo): Edge<Element> {
  return makeEdge(place, field.type, place.record + fieldOffset(field.index), 1);
}

function bindField(place: Place, field: FieldInfo): unknown {
  if (isStateScalar(field)) return stateOf(place, field)[0];
  const { runtime, observer, record } = place;
  const edges: Edge<Element>[] = [];
  forEachRow(runtime.words, record, field, (address, length, row) => {
    const plain = makeEdge(place, field.type, address, length);
    edges.push(observer ? observer.edge(plain, field, row, address) : plain);
  });
  if (field.form !== "list") return edges[0];
  return observer ? observer.list(edges, field) : edges;
}

function runVertex(place: Place, type: VertexType, binding: Binding, scalars: readonly FieldInfo[]): void {
  const { observer } = place;
  const { plain, view } = binding;
  const before = scalars.map((field) => plain[field.name]);
  if (type.kind === "multi") {
    for (const context of WORKERS) {
      observer?.launch();
      compute(place, type, view, context);
      observer?.join();
    }
    observer?.sync();
  } else compute(place, type, view, type.kind === "supervisor" ? makeSupervisor(place, binding) : WORKERS[0]);
  // As in C++, state that a vertex assigns is still there the next time that it runs.
  for (const [i, field] of scalars.entries()) {
    if (!Object.is(plain[field.name], before[i])) stateOf(place, field)[0] = plain[field.name] as Element;
  }
}

/** Runs each vertex in turn, and stops at the first that fails. Estimates that follow the data go in `cycles`. */
export function runScriptVertices(
  runtime: ImageRuntime,
  records: VertexRecords,
  cycles: Float64Array,
  observer: ScriptObserver | undefined,
  warn: WarningCallback,
): ScriptFailure | undefined {
  const { type } = records;
  const { tiles, givenCycles } = records.group;
  const estimate = (type.codelet as ScriptCodelet).cycles;
  const scalars = type.fields.filter(isStateScalar);
  for (let vertex = 0; vertex < records.count; vertex++) {
    const record = records.address + vertex * records.recordBytes;
    const place = { runtime, observer, tile: tiles[vertex], record, warn };
    observer?.enter(record);
    const plain: BoundFields = {};
    for (const field of type.fields) plain[field.name] = bindField(place, field);
    const view = observer ? observer.view(plain) : plain;
    try {
      if (estimate && givenCycles[vertex] < 0) cycles[vertex] = checkEstimate(type, estimate(view as never));
      runVertex(place, type, { plain, view }, scalars);
    } catch (cause) {
      if (cause instanceof ReturnedFalse) return { vertex, message: cause.message, cause: undefined };
      return {
        vertex,
        message: `it threw ${cause instanceof Error ? `${cause.name}: ${cause.message}` : show(cause)}`,
        cause,
      };
    }
    observer?.leave();
  }
  return undefined;
}
