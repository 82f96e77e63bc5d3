import { describeProgram } from "./support.js";

describeProgram("backward.cpp");
