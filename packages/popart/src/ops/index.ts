/** The operator families. Each is an object of declarations by operator type; the Builder's methods follow from it. */
import { arithmeticOps } from "./arithmetic.js";
import { constantOps } from "./constant.js";
import { linearOps } from "./linear/index.js";
import { shapeOps } from "./shape.js";

/** The domain ai.onnx, by the manual's name for each family. */
export const onnxFamilies = {
  Constants: constantOps,
  Shapes: shapeOps,
  Arithmetic: arithmeticOps,
  "Linear algebra": linearOps,
};

/** The domain ai.graphcore. */
export const graphcoreFamilies = {};
