import { describeProgram } from "./support.js";

describeProgram("popnn.cpp");
