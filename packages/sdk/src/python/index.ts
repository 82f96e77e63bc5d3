/** All that loads PopART. Only `import()` reaches this file, so that a C++ program never pays for it. */
export { generateOpsets } from "./generate-opsets.js";
export { PYTHON } from "./language.js";
