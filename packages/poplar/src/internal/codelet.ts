/** The contract between the engine and a codelet that is compiled elsewhere. */
export {
  BINARY_SCRATCH,
  type CodeletBinary,
  HALF_OVERFLOWS,
  INITIALISE,
  LINKED_BASE,
  LONG_COUNT,
  MESSAGE,
  POINTER_ACCESS,
} from "../vertex/binary.js";
export {
  type CompiledCodelet,
  CURRENT_RECORD_BEFORE_SCRATCH,
  RECORD,
  recordBytes,
  TILE_CONTEXT,
} from "../vertex/codelet.js";
export { type Access, FieldSpec, type Form, metadataFieldOf } from "../vertex/fields.js";
