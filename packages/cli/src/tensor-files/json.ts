import { PoplarError } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import { invalidFile, MAX_JSON_BYTES, MAX_RANK } from "./limits.js";

/** Nested arrays, flattened. An integer that a double would round is a bigint; true and false are 1 and 0. */
export interface JsonTensor {
  dims: number[];
  values: (number | bigint)[];
  hasBools: boolean;
}

/** A value that is yet to be parsed: a key that no input takes may hold anything, such as the text. */
export interface JsonEntry {
  /** Its key, if the file is an object. */
  key?: string;
  parse(): JsonTensor;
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

/** A mark, a string, or a run of anything else. */
class Tokens {
  protected token = "";
  private readonly pattern = /\s*([[\]{},:]|"[^"\\]*(?:\\.[^"\\]*)*"|[^\s[\]{},:]*)/y;

  constructor(
    protected readonly text: string,
    start: number,
  ) {
    this.pattern.lastIndex = start;
    this.advance();
  }

  /** Where the token is in the text. */
  protected get start(): number {
    return this.pattern.lastIndex - this.token.length;
  }

  protected advance(): void {
    this.token = (this.pattern.exec(this.text) as RegExpExecArray)[1];
  }

  /** Passes `mark`, which `wanted` describes. The end of the file is the empty mark. */
  protected expect(mark: string, wanted: string): void {
    if (this.token !== mark) throw this.unexpected(wanted);
    this.advance();
  }

  protected position(): string {
    const at = this.start;
    let [line, start] = [1, 0];
    for (let i = 0; i < at; i++) if (this.text[i] === "\n") [line, start] = [line + 1, i + 1];
    return `line ${line}, column ${at - start + 1}`;
  }

  protected unexpected(wanted: string): PoplarError {
    const found = this.token === "" ? "the end of the file" : show(this.token);
    return invalidFile(`At ${this.position()}, expected ${wanted}, but found ${found}.`);
  }
}

/** `JSON.parse` would round 64-bit integers, refuse NaN, and not say where an array is ragged. */
class TensorParser extends Tokens {
  private rank?: number;
  private hasBools = false;
  private readonly dims: number[] = [];
  private readonly values: (number | bigint)[] = [];

  parse(isWholeFile: boolean): JsonTensor {
    this.element(0);
    if (isWholeFile) this.expect("", "the end of the file");
    return { dims: this.dims, values: this.values, hasBools: this.hasBools };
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
      if (length > 0) this.expect(",", '"," or "]"');
      this.element(depth + 1);
    }
    if (length === 0) this.rank ??= depth + 1;
    this.dims[depth] ??= length;
    if (this.dims[depth] !== length)
      throw invalidFile(
        `The array that ends at ${this.position()} has length ${length}, but those before it have ` +
          `${this.dims[depth]}. A tensor's rows are all of one length: pad the short ones.`,
      );
  }

  private scalar(depth: number): void {
    // Writers that keep to JSON, as `--json` does, put NaN and large integers in quotes.
    const token = this.token.replace(/^"(.*)"$/, "$1");
    const value = NUMBER.test(token) ? Number(token) : WORDS.get(token);
    if (value === undefined) throw this.unexpected("a number or an array, as in [[1, 2], [3, 4]]");
    this.hasBools ||= token === "true" || token === "false";
    this.rank ??= depth;
    if (depth !== this.rank) throw this.unexpected("an array, as elsewhere at this depth");
    if (this.values.length === MAX_JSON_VALUES)
      throw new PoplarError("limit-exceeded", `It has more than ${MAX_JSON_VALUES} values. Use a .npy file.`);
    const digits = Math.abs(value) > Number.MAX_SAFE_INTEGER ? LONG_INTEGER.exec(token) : null;
    this.values.push(digits ? BigInt(digits[1]) : value);
  }
}

/** Finds where the value of each key starts. */
class ObjectScanner extends Tokens {
  entries(): JsonEntry[] {
    const entries: JsonEntry[] = [];
    this.advance();
    while (this.token !== "}") {
      if (entries.length > 0) this.expect(",", '"," or "}"');
      const key = this.key();
      this.expect(":", '":"');
      const { text, start } = this;
      entries.push({ key, parse: () => new TensorParser(text, start).parse(false) });
      this.skipValue();
    }
    this.advance();
    this.expect("", "the end of the file");
    return entries;
  }

  private key(): string {
    try {
      const key: unknown = JSON.parse(this.token);
      if (typeof key === "string") {
        this.advance();
        return key;
      }
    } catch {
      // The message below says where.
    }
    throw this.unexpected("a key in double quotes, as json.dump writes it");
  }

  private skipValue(): void {
    let depth = 0;
    do {
      if (this.token === "[" || this.token === "{") depth++;
      else if (this.token === "" || (depth === 0 && "]},:".includes(this.token)))
        throw this.unexpected(depth === 0 ? "a value" : "a closing bracket");
      else if (this.token === "]" || this.token === "}") depth--;
      this.advance();
    } while (depth > 0);
  }
}

/** Reads a number, nested arrays, or an object of those, in UTF-8 or UTF-16, with or without a byte order mark. */
export function listJson(bytes: Uint8Array): JsonEntry[] {
  if (bytes.length > MAX_JSON_BYTES)
    throw new PoplarError("limit-exceeded", "It is past the limit of 256 MiB for JSON. Use a .npy file.");
  const text = decodeText(bytes);
  if (/^\s*\{/.test(text)) return new ObjectScanner(text, 0).entries();
  return [{ parse: () => new TensorParser(text, 0).parse(true) }];
}
