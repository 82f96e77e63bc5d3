import { describeProgram } from "./support.js";

for (const part of ["expr", "elementwise", "reduce", "slice", "layout"])
  describeProgram(`popops-${part}.cpp`);
