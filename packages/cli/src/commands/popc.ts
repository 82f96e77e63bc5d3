import { basename, extname, resolve } from "node:path";
import type { Command } from "commander";
import { UsageError } from "../terminal/errors.js";
import type { Terminal } from "../terminal/terminal.js";
import { existingPath, newPath } from "./arguments.js";

interface PopcOptions {
  readonly output?: string;
  readonly clang?: string;
}

export function addPopcCommand(program: Command, terminal: Terminal): void {
  // Their order matters, as -D and -U show, so they are gathered as they come.
  const flags: string[] = [];
  const flag = (name: string) => (value: string) => flags.push(name + value);
  program
    .command("popc")
    .description("compile C++ codelets into a file that loads with no compiler")
    .argument("<files...>", "C++ files, and any C files that they call", (path, earlier: string[] = []) => [
      ...earlier,
      existingPath(path),
    ])
    .option(
      "-o, --output <file>",
      "where to write (default: the first file's name with .gp, in this folder)",
      newPath,
    )
    .option("-I <folder>", "look for headers there", flag("-I"))
    .option("-D <name[=value]>", "define a macro", flag("-D"))
    .option("-U <name>", "undefine a macro", flag("-U"))
    .option("-O <level>", "optimise: 0 to 3 (default: 2)", flag("-O"))
    .option("-W <warning>", "turn on one of clang's warnings", flag("-W"))
    .option("--target <ipus>", "accepted: the result runs on every target", flag("--target="))
    .option("--clang <path>", "the compiler (default: EMU_CLANG, WASI_SDK_PATH, or one on PATH)", newPath)
    .action(
      async (
        files: string[],
        { output = `${basename(files[0], extname(files[0]))}.gp`, clang }: PopcOptions,
      ) => {
        if (files.some((file) => resolve(file) === resolve(output)))
          throw new UsageError("usage", `${output} is one of the inputs. Choose another file with -o.`);
        const { compileCodelets } = await import("@emu/popc");
        const codelets = compileCodelets(files, { flags, clang });
        if (codelets.warnings) terminal.tell(codelets.warnings.trimEnd());
        codelets.save(output);
        for (const { name } of codelets) terminal.print(name);
        terminal.tell(`Wrote ${output}.`);
      },
    );
}
