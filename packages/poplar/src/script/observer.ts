import type { Edge } from "../vertex/define-vertex.js";
import type { FieldInfo, VertexType } from "../vertex/vertex-type.js";
import type { Element } from "./edges.js";

/** A TypeScript vertex's fields, by name. */
export type BoundFields = Record<string, unknown>;

/** The events of a TypeScript vertex. */
export interface ScriptObserver {
  enter(record: number): void;
  leave(): void;
  /** The edge to hand out in place of `plain`, which starts at `address`. */
  edge(plain: Edge<Element>, field: FieldInfo, row: number | undefined, address: number): Edge<Element>;
  /** The same for the rows of a list. */
  list(rows: Edge<Element>[], field: FieldInfo): Edge<Element>[];
  /** The same for all the fields of the vertex. What is assigned to a scalar of state reaches `fields`. */
  view(fields: BoundFields): BoundFields;
  /** One worker starts. A supervisor's has a type and fields of its own, which this may replace. */
  launch(worker?: VertexType, fields?: BoundFields): void;
  /** That worker has ended. */
  join(): void;
  /** A supervisor is about to launch all six. */
  launchAll(): void;
  sync(): void;
  halfOverflow(value: number): void;
}
