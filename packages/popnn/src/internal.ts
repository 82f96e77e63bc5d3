/** What the emulator's own packages need from this one. It may change in any release. */
export { ctcLikelihood } from "./ctc.js";
export { elementwiseInputGradient } from "./non-linearity-gradient.js";
export { normBackward } from "./norms/backward.js";
export { invStdDevOf, moments, type Normalised, normalise } from "./norms/normalise.js";
export { poolWindowsGradient } from "./pooling/gradient.js";
export { centredWindow, MAX_WINDOW, spanOf, type Window } from "./pooling/params.js";
export { poolWindows } from "./pooling/pool.js";
export { windowView } from "./pooling/window-view.js";
export { BackwardPass } from "./recurrent/backward.js";
export { type Activation, gruCell, lstmCell, simpleCell } from "./recurrent/cells.js";
export { addLayer, createGateWeights, type Layer } from "./recurrent/layer.js";
export { productOptionsOf } from "./recurrent/params.js";
export type { Cell } from "./recurrent/trace.js";
export { keepDims } from "./whole-lines.js";
