export { CompiledCodelets } from "./codelets.js";
export { type CompileOptions, codeletDependencies, compileCodelets, loadCodelets } from "./compile.js";
export { hasCompiler } from "./toolchain.js";
