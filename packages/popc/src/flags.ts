/** popc's flags. Only these reach clang: others could change the arithmetic, or run other programs. */
import { PoplarError } from "@emu/poplar";
import { nodeModule, show } from "@emu/poplar/internal";
import { PURPOSE } from "./toolchain.js";

export interface Flags {
  readonly preprocessor: readonly string[];
  readonly warnings: readonly string[];
  readonly optimisation: string;
  readonly standard: string;
}

const WITH_VALUE = /^(-I|-D|-U|--?target=?)(.*)$/s;
const MACRO = /^[A-Za-z_]\w*(?:$|[=(])/;

/** Splits at spaces, but for those within quotes. */
function split(text: string): string[] {
  const words = text.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

function invalid(flag: string, problem: string): PoplarError {
  return new PoplarError("invalid-option", `compileCodelets: the flag ${show(flag)} ${problem}.`);
}

export function parseFlags(given: string | readonly string[]): Flags {
  const { resolve } = nodeModule("node:path", PURPOSE);
  const words = typeof given === "string" ? split(given) : [...given];
  const flags = {
    preprocessor: [] as string[],
    warnings: [] as string[],
    optimisation: "-O2",
    standard: "-std=gnu++17",
  };
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, name, attached] = WITH_VALUE.exec(word) ?? [];
    if (name) {
      const value = attached || words.shift();
      if (!value) throw invalid(word, "needs a value");
      if (name === "-I") flags.preprocessor.push(`-I${resolve(value)}`);
      else if (name.includes("target")) {
        if (!/^((cpu|ipu\d+),?)+$/.test(value))
          throw invalid(word, `takes cpu or an IPU such as ipu2, not ${show(value)}`);
      } else if (MACRO.test(value)) flags.preprocessor.push(name + value);
      else throw invalid(word, `needs a macro's name, not ${show(value)}`);
    } else if (/^-O[0-3sz]?$/.test(word)) flags.optimisation = word;
    else if (/^(-w|-W[\w+=#-]+)$/.test(word)) flags.warnings.push(word);
    else if (/^-std=(c|gnu)\+\+2\w$/.test(word)) flags.standard = word;
    // The headers need C++17, and lines are always recorded.
    else if (!/^(-std=(c|gnu)\+\+1\w|-g)$/.test(word))
      throw invalid(word, "is not supported. Use -I, -D, -U, -O0 to -O3, -W, -std, -g or --target");
  }
  return flags;
}
