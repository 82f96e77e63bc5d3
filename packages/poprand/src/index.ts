export { addCodelets } from "@emu/popops";
export { bernoulli, dropout, logUniform, normal, shapedDropout, truncatedNormal, uniform } from "./random.js";
export { setSeed } from "./set-seed.js";
export type { Seed } from "./stream.js";
