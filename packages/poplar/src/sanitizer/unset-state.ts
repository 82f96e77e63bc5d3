import { getOrCreate } from "../base/memo.js";
import { slotOf } from "../compiled/groups.js";
import type { VertexRecords } from "../link/vertices.js";
import type { FieldInfo } from "../vertex/vertex-type.js";

/** The fields of state that neither the graph nor their vertex has given a value. State has no shadow. */
export class UnsetState {
  readonly #slots = new Map<VertexRecords, Set<number>>();

  has(records: VertexRecords, vertex: number, field: FieldInfo): boolean {
    const { group } = records;
    return group.unsetSlots.length > 0 && this.#slotsOf(records).has(slotOf(group, vertex, field));
  }

  delete(records: VertexRecords, vertex: number, field: FieldInfo): void {
    this.#slotsOf(records).delete(slotOf(records.group, vertex, field));
  }

  #slotsOf(records: VertexRecords): Set<number> {
    return getOrCreate(this.#slots, records, () => new Set(records.group.unsetSlots));
  }
}
