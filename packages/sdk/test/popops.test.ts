import { describeProgram } from "./support.js";

for (const part of ["expr", "elementwise", "reduce", "slice"]) describeProgram(`popops-${part}.cpp`);
