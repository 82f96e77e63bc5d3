import { describeProgram } from "./support.js";

for (const file of ["tensors.cpp", "programs.cpp", "engine.cpp", "errors.cpp", "idioms.cpp", "poputil.cpp"])
  describeProgram(file);
describeProgram("vertices.cpp", { codelets: true });
describeProgram("array-ref.cpp", { flags: ["-std=c++17"] });
