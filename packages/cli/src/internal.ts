/** What the emulator's own packages need from this one. It may change in any release. It loads in a browser. */
export { buildDemo, type Demo } from "./demo/model.js";
