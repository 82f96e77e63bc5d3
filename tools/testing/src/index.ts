export { findChromium } from "./chromium.js";
export { hasCCompiler } from "./compiler.js";
export { expectClose, thrownBy } from "./expect.js";
export { Harness, type Outcome, TILE_COUNTS, type Way, waysOn } from "./harness.js";
export { hasMpi } from "./mpi.js";
export { randomFloats, seededRandom } from "./random.js";
export { hasShared, REPOSITORY, sharedPath } from "./shared.js";
