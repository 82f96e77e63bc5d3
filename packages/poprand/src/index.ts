export { addCodelets } from "@emu/popops";
export { bernoulli, dropout, normal, truncatedNormal, uniform } from "./random.js";
export { setSeed } from "./set-seed.js";
export type { Seed } from "./stream.js";
