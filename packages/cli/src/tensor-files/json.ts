import { PoplarError } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import { invalidFile, MAX_JSON_BYTES, MAX_RANK } from "./limits.js";

/** Nested arrays, flattened. An integer that a double would round is a bigint; true and false are 1 and 0. */
export interface JsonTensor {
  dims: number[];
  values: (number | bigint)[];
}

const MAX_JSON_VALUES = 2 ** 25;
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const LONG_INTEGER = /^(-?\d{16,20})(?:\.0+)?$/;
/** Python's `json.dump` writes the last three. */
const WORDS = new Map([
  ["true", 1],
  ["false", 0],
  ["NaN", Number.NaN],
  ["Infinity", Infinity],
  ["-Infinity", -Infinity],
]);

/** JSON starts with an ASCII character, so a zero byte tells UTF-16 even where there is no byte order mark. */
function decodeText(bytes: Uint8Array): string {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0))
    return new TextDecoder("utf-16le").decode(bytes);
  if ((first === 0xfe && second === 0xff) || first === 0) return new TextDecoder("utf-16be").decode(bytes);
  return new TextDecoder().decode(bytes);
}

/** `JSON.parse` would round 64-bit integers, refuse NaN, and not say where an array is ragged. */
class Parser {
  private readonly tokens = /\s*([[\]{},]|[^\s[\]{},]*)/y;
  private token = "";
  private rank?: number;
  private readonly dims: number[] = [];
  private readonly values: (number | bigint)[] = [];

  constructor(private readonly text: string) {}

  parse(): JsonTensor {
    this.advance();
    this.element(0);
    if (this.token !== "") throw this.unexpected("the end of the file");
    return { dims: this.dims, values: this.values };
  }

  private advance(): void {
    this.token = (this.tokens.exec(this.text) as RegExpExecArray)[1];
  }

  private element(depth: number): void {
    if (this.token === "[") this.array(depth);
    else this.scalar(depth);
    this.advance();
  }

  private array(depth: number): void {
    if (depth === MAX_RANK)
      throw new PoplarError("limit-exceeded", `Its arrays are nested past the limit of ${MAX_RANK}.`);
    if (depth === this.rank) throw this.unexpected("a number, as elsewhere at this depth");
    this.advance();
    let length = 0;
    for (; this.token !== "]"; length++) {
      if (length > 0) {
        if (this.token !== ",") throw this.unexpected('"," or "]"');
        this.advance();
      }
      this.element(depth + 1);
    }
    if (length === 0) this.rank ??= depth + 1;
    this.dims[depth] ??= length;
    if (this.dims[depth] !== length)
      throw invalidFile(
        `The array that ends at ${this.position()} has length ${length}, but those before it have ` +
          `${this.dims[depth]}. A tensor's rows are all of one length.`,
      );
  }

  private scalar(depth: number): void {
    // Writers that keep to JSON, as `--json` does, put NaN and large integers in quotes.
    const token = this.token.replace(/^"(.*)"$/, "$1");
    const value = NUMBER.test(token) ? Number(token) : WORDS.get(token);
    if (value === undefined) throw this.unexpected("a number or an array, as in [[1, 2], [3, 4]]");
    this.rank ??= depth;
    if (depth !== this.rank) throw this.unexpected("an array, as elsewhere at this depth");
    if (this.values.length === MAX_JSON_VALUES)
      throw new PoplarError("limit-exceeded", `It has more than ${MAX_JSON_VALUES} values. Use a .npy file.`);
    const digits = Math.abs(value) > Number.MAX_SAFE_INTEGER ? LONG_INTEGER.exec(token) : null;
    this.values.push(digits ? BigInt(digits[1]) : value);
  }

  private position(): string {
    const at = this.tokens.lastIndex - this.token.length;
    let [line, start] = [1, 0];
    for (let i = 0; i < at; i++) if (this.text[i] === "\n") [line, start] = [line + 1, i + 1];
    return `line ${line}, column ${at - start + 1}`;
  }

  private unexpected(wanted: string): PoplarError {
    const found = this.token === "" ? "the end of the file" : show(this.token);
    return invalidFile(`At ${this.position()}, expected ${wanted}, but found ${found}.`);
  }
}

/** Reads a number or nested arrays of numbers, in UTF-8 or UTF-16, with or without a byte order mark. */
export function parseJsonTensor(bytes: Uint8Array): JsonTensor {
  if (bytes.length > MAX_JSON_BYTES)
    throw new PoplarError("limit-exceeded", "It is past the limit of 256 MiB for JSON. Use a .npy file.");
  return new Parser(decodeText(bytes)).parse();
}
