/** popc's flags. Only those that are known reach clang: others could change the arithmetic, or run other programs. */
import { PoplarError } from "@emu/poplar";
import { nodeModule, show } from "@emu/poplar/internal";
import { PURPOSE } from "./toolchain.js";

export interface Flags {
  readonly preprocessor: readonly string[];
  /** Those that change what the source means, or how much of it clang will take. */
  readonly language: readonly string[];
  readonly warnings: readonly string[];
  readonly optimisation: string;
  readonly standard: string;
}

/** The value is attached, or is the next word. */
const WITH_VALUE = /^(-I|-isystem|-iquote|-idirafter|-include|-D|-U|--?target|-march|-mllvm)=?(.*)$/s;
const MACRO = /^[A-Za-z_]\w*(?:$|[=(])/;
const TARGETS = /^(?:(?:cpu|ipu\d+)(?::\w+)?,?)+$|^\[.*\]$/s;
const LEVELS: Readonly<Record<string, string>> = { "-Og": "-O1", "-O4": "-O3", "-Ofast": "-O3" };
const WARNING = /^(?:-w|-W[\w+=#-]*|-pedantic(?:-errors)?)$/;
const LANGUAGE =
  /^-f(?:(?:no-)?(?:wrapv|strict-overflow|(?:un)?signed-char|builtin(?:-\w+)?)|(?:constexpr-(?:steps|depth)|template-depth|bracket-depth)=\d+)$/;

/** Flags that tune the code, or allow what need not be done, or say what holds anyway. */
const WITHOUT_EFFECT = [
  /^-f(?:no-)?(?:(?:unroll|reroll|peel|unroll-all)-loops|inline(?:-[a-z-]+)?(?:=\d+)?|(?:slp-|tree-)?vectorize)$/,
  /^-f(?:no-)?(?:omit-frame-pointer|strict-aliasing|(?:function|data)-sections|jump-tables|lto|pic|PIC|common)$/,
  /^-f(?:no-)?(?:fast-math|unsafe-math-optimizations|finite-math-only|(?:associative|reciprocal|trapping)-math)$/,
  /^-f(?:no-)?(?:math-errno|signed-zeros|approx-func|honor-(?:nans|infinities)|color-diagnostics|diagnostics-color)$/,
  /^-f(?:no-(?:exceptions|rtti|threadsafe-statics|stack-protector)|(?:fp-contract|visibility|diagnostics-color|error-limit)=\w+)$/,
  // The headers need C++17, and lines are always recorded.
  /^(?:--?std=(?:c|gnu)\+\+1\w|-g(?:\d|gdb|line-tables-only|dwarf-\d)?|-c|-pipe|-m(?:worker|supervisor))$/,
];

/** Splits at spaces, but for those within quotes. */
function split(text: string): string[] {
  const words = text.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

function invalid(flag: string, problem: string): PoplarError {
  return new PoplarError("invalid-option", `compileCodelets: the flag ${show(flag)} ${problem}.`);
}

/** What a flag with a value gives the preprocessor. */
function preprocessorFlags(word: string, name: string, value: string): string[] {
  const { existsSync } = nodeModule("node:fs", PURPOSE);
  const { resolve } = nodeModule("node:path", PURPOSE);
  if (name === "-D" || name === "-U") {
    if (MACRO.test(value)) return [name + value];
    throw invalid(word, `needs a macro's name, not ${show(value)}`);
  }
  // A header that is not here is looked for as any other.
  if (name === "-include") return [name, existsSync(value) ? resolve(value) : value];
  return /^-i/i.test(name) ? [name + resolve(value)] : [];
}

/** Code for an IPU may ask which one. A definition of the user's own wins. */
function architectureFlags(preprocessor: readonly string[], targets: string): string[] {
  const last = (macro: string): string | undefined =>
    preprocessor.findLast((flag) => new RegExp(`^-[DU]${macro}(?:=|$)`).test(flag));
  if (!last("__IPU__")?.startsWith("-D") || last("__IPU_ARCH_VERSION__")) return [];
  const versions = new Set(targets.match(/(?<=ipu)\d+/g));
  return [`-D__IPU_ARCH_VERSION__=${versions.size === 1 ? [...versions][0] : 2}`];
}

export function parseFlags(given: string | readonly string[]): Flags {
  // -X hands a flag on to clang, and so it is read as any other.
  const words = (typeof given === "string" ? split(given) : given)
    .filter((word) => !/^-X(?:clang)?$/.test(word))
    .map((word) => word.replace(/^-X=?(?=-)/, ""));
  const flags = {
    preprocessor: [] as string[],
    language: [] as string[],
    warnings: [] as string[],
    optimisation: "-O2",
    standard: "-std=gnu++17",
  };
  let targets = "";
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, name, attached] = WITH_VALUE.exec(word) ?? [];
    if (name) {
      const value = attached || words.shift();
      if (!value) throw invalid(word, "needs a value");
      if (/target|arch/.test(name)) {
        if (!TARGETS.test(value)) throw invalid(word, `takes cpu or an IPU such as ipu2, not ${show(value)}`);
        targets += `,${value}`;
      }
      flags.preprocessor.push(...preprocessorFlags(word, name, value));
    } else if (/^-O[0-3sz]?$/.test(word)) flags.optimisation = word;
    else if (Object.hasOwn(LEVELS, word)) flags.optimisation = LEVELS[word];
    else if (WARNING.test(word)) flags.warnings.push(word);
    else if (LANGUAGE.test(word)) flags.language.push(word);
    else if (/^--?std=(c|gnu)\+\+2\w$/.test(word)) flags.standard = word;
    else if (!WITHOUT_EFFECT.some((pattern) => pattern.test(word)))
      throw invalid(
        word,
        "is not supported. Use -I, -include, -D, -U, -O, -W, -std, -g, --target, or one that only tunes the code",
      );
  }
  flags.preprocessor.push(...architectureFlags(flags.preprocessor, targets));
  return flags;
}
