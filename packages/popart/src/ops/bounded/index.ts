/** The operators whose data decides a size. Each gives a bounded tensor, or an ordinary one if its inputs are constants. */
import { NonMaxSuppression } from "./non-max-suppression.js";
import { Compress, NonZero } from "./select.js";
import { Unique } from "./unique.js";

export const boundedOps = { NonZero, Compress, Unique, NonMaxSuppression };
