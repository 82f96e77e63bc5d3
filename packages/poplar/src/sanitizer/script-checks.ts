/** The checked form of a TypeScript vertex: each of its edges asks the rules before every access. */
import { show } from "../base/errors.js";
import { CallSite } from "../debug/call-site.js";
import { ACCESS } from "../kernel/mailbox.js";
import { accessBehind, type Element, type ElementAccess, proxyEdge } from "../script/edges.js";
import type { BoundFields, ScriptObserver } from "../script/observer.js";
import { fieldOffset } from "../vertex/codelet.js";
import type { Edge } from "../vertex/define-vertex.js";
import type { FieldInfo, VertexType } from "../vertex/vertex-type.js";
import { type Culprit, type Extent, extentOf, type Fault } from "./faults.js";
import { type Rules, verbOf } from "./rules.js";

/** One run of one vertex. Its edges are good for no longer. */
interface Visit {
  readonly rules: Rules;
  readonly culprit: Culprit;
  isOver: boolean;
}

/** Where `subarray` takes an argument to point, as a typed array's does. */
function clampIndex(index: number, length: number): number {
  const whole = Math.trunc(index) || 0;
  return whole < 0 ? Math.max(length + whole, 0) : Math.min(whole, length);
}

class CheckedEdge implements ElementAccess {
  readonly length: number;

  constructor(
    readonly visit: Visit,
    readonly plain: Edge<Element>,
    readonly extent: Extent,
  ) {
    this.length = plain.length;
  }

  get(index: number): Element {
    if (this.#allows(ACCESS.read, index)) return this.plain[index];
    return this.extent.field.type.size === 8 ? 0n : 0;
  }

  set(index: number, value: Element): void {
    if (this.#allows(ACCESS.write, index)) this.plain[index] = value;
  }

  subarray(first = 0, last = this.length): Edge<Element> {
    const plain = this.plain.subarray(first, last);
    const { size } = this.extent.field.type;
    const begin = this.extent.begin + clampIndex(first, this.length) * size;
    return proxyEdge(
      new CheckedEdge(this.visit, plain, { ...this.extent, begin, end: begin + plain.length * size }),
    );
  }

  #allows(kind: number, index: number): boolean {
    const { extent, visit } = this;
    const { size } = extent.field.type;
    const address = extent.begin + index * size;
    const { rules } = visit;
    // Outside its bounds, the plain edge does no harm, and does what an unchecked run would.
    if (!visit.isOver && Number.isInteger(index))
      return (
        rules.access(extent, kind, address, size, 1) ||
        ((index < 0 || index >= this.length) && rules.tolerates("out-of-bounds"))
      );
    const fault: Fault = { code: "out-of-bounds", action: verbOf(kind), extent, address };
    if (!visit.isOver) {
      rules.report({
        ...fault,
        reason: `but the index is really ${index}`,
        remedy: "An index must be a whole number.",
      });
      return rules.tolerates("out-of-bounds");
    }
    const late = {
      reason: "after its compute has returned",
      remedy: "An edge is valid only during compute: copy out the values that you want to keep.",
    };
    rules.log.raise({ ...fault, ...late }, visit.culprit, new CallSite().location);
    return true;
  }
}

export class ScriptChecks implements ScriptObserver {
  #visit: Visit | undefined;

  constructor(private readonly rules: Rules) {}

  enter(record: number): void {
    const { rules } = this;
    rules.enter(record);
    this.#visit = { rules, culprit: rules.culprit, isOver: false };
  }

  leave(): void {
    this.expire();
    this.rules.leave();
  }

  /** Ends the life of the edges that were handed out. */
  expire(): void {
    if (this.#visit) this.#visit.isOver = true;
  }

  edge(plain: Edge<Element>, field: FieldInfo, row: number | undefined, address: number): Edge<Element> {
    return proxyEdge(
      new CheckedEdge(this.#visit as Visit, plain, extentOf(field, row, address, plain.length)),
    );
  }

  list(rows: Edge<Element>[], field: FieldInfo): Edge<Element>[] {
    const visit = this.#visit as Visit;
    return new Proxy(rows, {
      get: (_, key) => {
        const isMissing = typeof key === "string" && !(key in rows) && !Number.isNaN(Number(key));
        if (isMissing && !visit.isOver) this.rules.missingRow(field, Number(key), rows.length);
        return Reflect.get(rows, key);
      },
    });
  }

  /** State is watched where workers share it, or where some of it has no value. */
  view(fields: BoundFields): BoundFields {
    const { rules } = this;
    const { type } = rules.records;
    const isShared = (field: FieldInfo): boolean => type.kind === "multi" && field.form === "scalar";
    const state = type.fields.filter(({ access }) => access === "state");
    if (!state.some((field) => isShared(field) || rules.isUnset(field))) return fields;
    const visit = this.#visit as Visit;
    const view = { ...fields };
    for (const field of state) {
      const extent = extentOf(field, undefined, rules.record + fieldOffset(field.index), 1);
      const note = (kind: number): void => {
        if (visit.isOver) return;
        rules.useState(field, kind);
        if (isShared(field)) rules.access(extent, kind, extent.begin, field.type.size, 1);
      };
      Object.defineProperty(view, field.name, {
        get() {
          note(ACCESS.read);
          return fields[field.name];
        },
        set(assigned) {
          note(ACCESS.write);
          fields[field.name] = assigned;
        },
      });
    }
    return view;
  }

  launch(worker?: VertexType, fields: BoundFields = {}): void {
    this.rules.launch(worker?.name);
    for (const field of worker?.fields ?? []) {
      const given = fields[field.name];
      fields[field.name] =
        field.form === "list" && Array.isArray(given)
          ? given.map((row) => this.#lend(row, field))
          : this.#lend(given, field);
    }
  }

  join(): void {
    this.rules.join();
  }

  launchAll(): void {
    this.rules.launchAll();
  }

  sync(): void {
    this.rules.sync();
  }

  halfOverflow(value: number): void {
    this.rules.halfOverflow(value);
  }

  /** Holds an edge that a supervisor passes on to what its worker's field declares. */
  #lend(given: unknown, field: FieldInfo): unknown {
    const edge = accessBehind(given);
    if (!(edge instanceof CheckedEdge)) return given;
    const { visit, plain, extent } = edge;
    if (plain.length > 0 && field.align > field.type.size && extent.begin % field.align !== 0)
      this.rules.misaligned(`has its field ${show(field.name)} start at`, extent, extent.begin, field.align);
    return field.access === "input"
      ? proxyEdge(new CheckedEdge(visit, plain, { ...extent, isReadOnly: true }))
      : given;
  }
}
