import { describeProgram } from "./support.js";

describeProgram("poprand.cpp");
