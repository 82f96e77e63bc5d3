/** What each call of the Builder records. The texts are for people: nothing parses them back. */
import { type DebugContextLike, DebugInfo } from "@emu/poplar";
import { formatFixed, formatGeneral } from "@emu/poputil/internal";
import { isDataTypeName, type TensorInfo } from "../tensors/tensor-info.js";

const BUILDER_LAYER = "popartbuilder";
const UNKNOWN = "<UNKNOWN>";
const DIGITS = 6;

/** An attribute with its type, as C++ spells that: `int64_t`, `std::vector<float>`, `nonstd::optional<float>`… */
export interface TypedAttribute {
  readonly type: string;
  /** `null` or `undefined` in an empty optional. */
  readonly value?: unknown;
}

/** Attributes by name. A bare value has the type that it suggests: a whole number is an `int64_t`. */
export type DebugAttributes = ReadonlyMap<string, unknown> | Readonly<Record<string, unknown>>;

type Format = (value: unknown) => string;

const general: Format = (value) => formatGeneral(Math.fround(Number(value)), DIGITS);
const list =
  (format: Format): Format =>
  (values) =>
    `[${Array.from(values as unknown[], format).join(" ")}]`;

/** A lone float has six decimals; one in a list or an optional has six significant digits. */
const FORMATS = new Map<string, Format>([
  ["int64_t", String],
  ["uint64_t", String],
  ["unsigned", String],
  ["float", (value) => formatFixed(Math.fround(Number(value)), DIGITS)],
  ["std::string", String],
  ["std::vector<std::string>", list(String)],
  ["std::vector<int64_t>", list(String)],
  ["std::vector<float>", list(general)],
  ["nonstd::optional<int64_t>", String],
  ["nonstd::optional<float>", general],
]);

function scalarType(value: unknown): string {
  if (typeof value === "string") return "std::string";
  if (typeof value === "bigint" || Number.isSafeInteger(value)) return "int64_t";
  return typeof value === "number" ? "float" : "";
}

function typed(value: unknown): TypedAttribute {
  if (value === undefined || value === null) return { type: "nonstd::optional<int64_t>" };
  if (typeof (value as TypedAttribute).type === "string") return value as TypedAttribute;
  if (!Array.isArray(value)) return { type: scalarType(value), value };
  const types = new Set(value.map(scalarType));
  if (types.has("float")) types.delete("int64_t");
  return { type: types.size > 1 ? "" : `std::vector<${[...types][0] ?? "int64_t"}>`, value };
}

/** The order of UTF-8 bytes, which differs from `sort`'s beyond U+FFFF. */
function byCodePoint(a: string, b: string): number {
  const [left, right] = [a, b].map((text) => Array.from(text, (letter) => letter.codePointAt(0) as number));
  const at = left.findIndex((point, i) => point !== right[i]);
  return at < 0 || at >= right.length ? left.length - right.length : left[at] - right[at];
}

function formatAttributes(attributes: DebugAttributes): Map<string, string> {
  const entries: [string, unknown][] =
    attributes instanceof Map ? [...attributes] : Object.entries(attributes);
  const texts = new Map<string, string>();
  for (const [name, given] of entries.sort(([a], [b]) => byCodePoint(a, b))) {
    const { type, value } = typed(given);
    const format = FORMATS.get(type);
    if (!format) texts.set(name, UNKNOWN);
    else if (value !== undefined && value !== null) texts.set(name, format(value));
  }
  return texts;
}

/** The record of a builder call that adds an operator. */
export class BuilderDebugInfo extends DebugInfo {
  /** Each attribute's text, in the order of the names' code points. An object would put integer names first. */
  readonly attributes: ReadonlyMap<string, string>;

  constructor(
    debugContext: DebugContextLike | undefined,
    api: string,
    inputs: readonly string[] = [],
    attributes: DebugAttributes = {},
    outputs: readonly string[] = [],
  ) {
    super(debugContext, BUILDER_LAYER);
    this.attributes = formatAttributes(attributes);
    this.setValue("category", "api");
    this.setValue("api", api);
    if (inputs.length > 0) this.setValue("inputs", inputs.slice());
    this.setOutputs(outputs);
    this.setValue("attributes", Object.fromEntries(this.attributes));
  }

  /** Records the outputs. As with every value, the first list that is not empty stays. */
  setOutputs(outputs: readonly string[]): void {
    if (outputs.length > 0) this.setValue("outputs", outputs.slice());
  }
}

/** The record of a builder call that adds an input or a weight. */
export class BuilderVarDebugInfo extends DebugInfo {
  constructor(
    debugContext: DebugContextLike | undefined,
    api: string,
    id: string,
    info?: Pick<TensorInfo, "dataType" | "shape">,
  ) {
    super(debugContext, BUILDER_LAYER);
    this.setValue("category", "variable");
    this.setValue("api", api);
    this.setValue("tensorId", id);
    if (!info) return;
    this.setValue("shape", list(String)(info.shape()));
    this.setValue("type", isDataTypeName(info.dataType()) ? info.dataType() : UNKNOWN);
  }
}
