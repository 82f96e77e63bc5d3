import { describeProgram } from "./support.js";

describeProgram("tensors.cpp");
