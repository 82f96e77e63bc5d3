/**
 * Changes to this package's headers, within one file's preprocessed text, that let the file compile. Graphcore's
 * headers differ between an IPU and IPUModel, and between releases, and codelets are written for any of them.
 */
import { LINE_MARKER, unescapeText } from "../source.js";
import type { Diagnostic } from "./diagnostics.js";

const CLASH = /redefinition|is ambiguous|conflict|differ only|language linkage|follows non-static|redeclared/;
/** A clash with a name of these headers is one on every target. */
const ESSENTIAL = /[\\/](?:InOutTypes|VectorTypes|VectorLayout)\.hpp$/;
const ESSENTIAL_NAME = /^(?:(?:Multi|Supervisor)?Vertex|operator|numeric_limits|)$/;
/** A line of poplar/InOutTypes.hpp. */
const INPUT_ELEMENT = "using InputElement = T;";
/** A line of emu/builtins/registers.h. */
const UNKNOWN_BUILTIN = "using __emu_unknown_builtin = __emu_unknown(...);";
/** The start of a line of ipudef.h. */
const HALF_LIMITS = "template <> class std::numeric_limits<half> : public std::numeric_limits<float>";

/** Renames what the headers in `folder` declare, where the file declares the same name, such as its own `float2`. */
function yieldNames(text: string, errors: readonly Diagnostic[], folder: string): string {
  const isOurs = ({ file }: { file: string }): boolean => file.startsWith(folder) && !ESSENTIAL.test(file);
  const names = errors
    .filter(({ message, name }) => CLASH.test(message) && !ESSENTIAL_NAME.test(name))
    .filter((error) => [error, ...error.notes].some(isOurs))
    // An ambiguous call among the headers' own overloads is the caller's mistake.
    .filter(({ message, notes }) => !message.includes("ambiguous") || !notes.every(isOurs))
    .map(({ name }) => name);
  if (names.length === 0) return text;
  const pattern = new RegExp(`${LINE_MARKER.source}|\\b(?:${names.join("|")})\\b`, "gm");
  let isInHeader = false;
  return text.replace(pattern, (found, _line, file?: string) => {
    if (file === undefined) return isInHeader ? `__emu_${found}` : found;
    isInHeader = unescapeText(file, 8).startsWith(folder);
    return found;
  });
}

/** For a file that has limits of its own for halves. */
function yieldHalfLimits(text: string, errors: readonly Diagnostic[]): string {
  return errors.some(({ message }) => message.startsWith("redefinition of 'numeric_limits<"))
    ? text.replace(HALF_LIMITS, "class __emu_unused_limits")
    : text;
}

/** Later SDKs have more builtins. Declared, they refuse only the vertices that reach them. */
function declareBuiltins(text: string, errors: readonly Diagnostic[]): string {
  const declarations = errors
    .filter(({ message, name }) => message.includes("undeclared") && name.startsWith("__builtin_ipu_"))
    .map(({ name }) => ` extern "C" __emu_unknown_builtin ${name};`)
    .filter((declaration) => !text.includes(declaration));
  return text.replace(UNKNOWN_BUILTIN, UNKNOWN_BUILTIN + declarations.join(""));
}

/** For code that deduces a type from an input's pointer, and then needs that to be const. */
function makeInputsConst(text: string, errors: readonly Diagnostic[]): string {
  return errors.some((error) => /\bconst\b/.test(error.text))
    ? text.replace(INPUT_ELEMENT, INPUT_ELEMENT.replace("= T", "= const T"))
    : text;
}

/** The text to try next after these errors, or nothing if they are the file's own. `folder` holds the headers. */
export function repair(text: string, errors: readonly Diagnostic[], folder: string): string | undefined {
  for (const change of [yieldNames, yieldHalfLimits, declareBuiltins, makeInputsConst]) {
    const repaired = change(text, errors, folder);
    if (repaired !== text) return repaired;
  }
  return undefined;
}
