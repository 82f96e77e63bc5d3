import { describeProgram } from "./support.js";

describeProgram("poplin.cpp");
