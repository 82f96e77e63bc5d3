import { existsSync } from "node:fs";
import { basename, extname } from "node:path";
import { versionString } from "@emu/poplar";
import { type Command, InvalidArgumentError } from "commander";
import { UsageError } from "../terminal/errors.js";
import type { Terminal } from "../terminal/terminal.js";
import { existingPath, newPath } from "./arguments.js";

interface PopcOptions {
  readonly output?: string;
  readonly clang?: string;
  readonly listTargets?: boolean;
}

/** What `popc` is given besides its own options. */
interface Call {
  readonly files: string[];
  /** For `compileCodelets`, in their order, which matters for -D and -U. */
  readonly flags: string[];
  /** Those that start with -M, which ask for a rule for Make. */
  readonly make: Map<string, string>;
}

const TARGETS = "ipu1,ipu2,ipu21";
const TAKES_VALUE = /^-(?:[IDU]|isystem|iquote|idirafter|include|-?target|mllvm)$/;
/** Alone, these are flags too. */
const MAY_TAKE_VALUE = /^(?:-O [0-3sz]|-W \w[\w=+-]*)$/;
const MAKE_FLAG = /^-M(?:M?D?|P|([FTQ])(.*))$/s;

const FLAGS_HELP = `
Flags, as for Graphcore's popc:
  -I <folder>          look for headers there; also -isystem
  -include <header>    include it before each file
  -D <name[=value]>    define a macro
  -U <name>            undefine a macro
  -O <level>           optimise: 0 to 3 (default: 2)
  -W <warning>         turn on one of clang's warnings; -w turns all off
  -X <flag>            the same as <flag>
  --target <ipus>      accepted: the result runs on every target
  -g, -c               accepted, as are -funroll-loops and the like
  -MD                  also write a rule for Make; see -MF, -MT and -M`;

/** Build scripts take the SDK's version from the third word. */
export function popcVersion(): string {
  return `POPLAR version ${versionString()}`;
}

function checkedFile(path: string): string {
  try {
    return existingPath(path);
  } catch (error) {
    if (error instanceof InvalidArgumentError) throw new UsageError("usage", `${path}: ${error.message}`);
    throw error;
  }
}

/** A compiler's flags have one dash and many letters, which commander cannot describe. */
function parseCall(given: readonly string[]): Call {
  const call: Call = { files: [], flags: [], make: new Map() };
  const words = [...given];
  const takeValue = (flag: string): string => {
    const value = words.shift();
    if (value === undefined) throw new UsageError("usage", `${flag} needs a value.`);
    return value;
  };
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [isMake, letter, attached] = MAKE_FLAG.exec(word) ?? [];
    if (letter) call.make.set(`-M${letter}`, attached || takeValue(word));
    else if (isMake) call.make.set(word, "");
    else if (TAKES_VALUE.test(word)) call.flags.push(word + takeValue(word));
    else if (MAY_TAKE_VALUE.test(`${word} ${words[0] ?? ""}`)) call.flags.push(word + words.shift());
    else if (word.startsWith("-")) call.flags.push(word);
    else call.files.push(checkedFile(word));
  }
  if (call.files.length === 0) throw new UsageError("usage", "popc needs at least one file.");
  return call;
}

function makeRule({ files, make }: Call, output: string, dependencies: readonly string[]): string {
  const quote = (path: string): string => path.replace(/[ #]/g, "\\$&").replaceAll("$", "$$$$");
  const target = make.get("-MT") ?? quote(make.get("-MQ") ?? output);
  // With a rule of its own, a header that is deleted does not stop Make.
  const headers = make.has("-MP") ? dependencies.slice(files.length) : [];
  return [
    `${target}: ${dependencies.map(quote).join(" ")}`,
    ...headers.map((path) => `${quote(path)}:`),
  ].join("\n");
}

async function compile(terminal: Terminal, call: Call, { output: named, clang }: PopcOptions): Promise<void> {
  const { files, flags, make } = call;
  const [{ codeletDependencies, compileCodelets }, { FileClaims }, { lookUp, writeResult, writing }] =
    await Promise.all([import("@emu/popc"), import("../files/claims.js"), import("../files/write.js")]);
  const unnamed = `${basename(files[0], extname(files[0]))}.gp`;
  const output = named ?? unnamed;
  const isRuleOnly = make.has("-M") || make.has("-MM");
  const neighbour = lookUp(output)?.isStream ? unnamed : output;
  const besideOutput = make.has("-MD") || make.has("-MMD") ? neighbour.replace(/(\.\w*)?$/, ".d") : undefined;
  const ruleFile = make.get("-MF") ?? (isRuleOnly ? named : besideOutput);
  const claims = new FileClaims(terminal);
  for (const file of files) claims.reads("a source", file);
  claims.reads("--clang", clang);
  const written = { "-o": isRuleOnly ? undefined : output, "the rule for Make": ruleFile };
  for (const [role, path] of Object.entries(written)) claims.writes(role, path);
  // Finding the headers takes a pass of the compiler, and a file that is not there yet is no header.
  if (Object.values(written).some((path) => path !== undefined && existsSync(path)))
    for (const file of codeletDependencies(files, { flags, clang }, true)) claims.reads("a header", file);
  if (isRuleOnly || ruleFile) {
    const rule = makeRule(call, output, codeletDependencies(files, { flags, clang }));
    if (ruleFile) await writeResult(ruleFile, `${rule}\n`);
    else terminal.print(rule);
    if (isRuleOnly) return;
  }
  const codelets = compileCodelets(files, { flags, clang });
  for (const file of files.filter((path) => /\.s$/i.test(path)))
    terminal.tell(
      `${file} is assembly, and was left out. A vertex that calls it is refused when it is used.`,
    );
  if (codelets.warnings) terminal.tell(codelets.warnings.trimEnd());
  await writing(output, () => codelets.save(output));
  for (const { name } of codelets) terminal.print(name);
  terminal.tell(`Wrote ${output}.`);
}

export function addPopcCommand(program: Command, terminal: Terminal): void {
  program
    .command("popc")
    .description("compile C++ codelets into a file that loads with no compiler")
    .argument("[files...]", "C++ files, any C files that they call, and the flags below")
    .option(
      "-o, --output <file>",
      "where to write (default: the first file's name with .gp, in this folder)",
      newPath,
    )
    .option("--clang <path>", "the compiler (default: EMU_CLANG, WASI_SDK_PATH, or one on PATH)", newPath)
    .option("--list-targets", "print the IPUs that --target takes")
    .allowUnknownOption()
    .addHelpText("after", FLAGS_HELP)
    .action(async (words: string[], options: PopcOptions) => {
      if (options.listTargets) terminal.print(TARGETS);
      else await compile(terminal, parseCall(words), options);
    });
}
