import {
  ComputeSet,
  type DebugContextLike,
  DebugInfo,
  Graph,
  type ProfileValue,
  Program,
  Tensor,
  Type,
} from "@emu/poplar";
import { checkInstance, showShape } from "@emu/poplar/internal";

const MAX_LIST = 64;
const MAX_NESTING = 8;

type NamedArguments = Readonly<Record<string, unknown>>;

function isPlainObject(value: unknown): value is NamedArguments {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

/** How an argument of a library call appears in the profile. Long lists are cut short. */
export function toProfileValue(value: unknown, depth = 0): ProfileValue {
  if (value instanceof Tensor) return { shape: showShape(value.shape()), type: String(value.elementType()) };
  if (value instanceof ComputeSet) return value.getId();
  if (value instanceof Program) return "<poplar::program::Sequence>";
  if (value === undefined || value === null) return null;
  if (typeof value === "boolean" || typeof value === "string" || Number.isFinite(value))
    return value as ProfileValue;
  if (typeof value === "function") return "<function>";
  if (typeof value !== "object" || value instanceof Type) return String(value);
  if (depth >= MAX_NESTING) return "…";
  if (Array.isArray(value)) {
    const items = value.slice(0, MAX_LIST).map((item) => toProfileValue(item, depth + 1));
    return value.length > MAX_LIST ? [...items, "…"] : items;
  }
  if (!isPlainObject(value)) return `<${value.constructor?.name}>`;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, toProfileValue(item, depth + 1)]),
  );
}

/**
 * The record of one library call. Make it once the arguments are checked, and pass it on as the debug context
 * of everything that the call adds: they then share its line, and no stack is captured again.
 */
export class PoplibsOpDebugInfo extends DebugInfo {
  /** `api` is the function's name, and `args` its arguments by name. */
  constructor(graph: Graph, debugContext: DebugContextLike | undefined, api: string, args?: NamedArguments);
  /** As in C++. With no graph, the call is in the profile only if something is made with it as the context. */
  constructor(debugContext: DebugContextLike | undefined, args: NamedArguments, api: string);
  constructor(first: unknown, second: unknown, api: string, last: NamedArguments = {}) {
    const hasGraph = first instanceof Graph || !isPlainObject(second);
    super((hasGraph ? second : first) as DebugContextLike | undefined, "poplibs");
    const args = hasGraph ? last : second;
    this.setValue("api", api);
    if (Object.keys(args).length > 0) this.setValue("args", toProfileValue(args));
    if (hasGraph) checkInstance(`${api}'s graph`, first, Graph).addDebugInfo(this);
  }

  /** @internal */
  protected override lendsLocation(): boolean {
    return true;
  }

  /** Records the call's one result, and returns it. */
  addOutput(tensor: Tensor): Tensor {
    this.setValue("output", toProfileValue(tensor));
    return tensor;
  }

  /** Records the call's results, by name. */
  addOutputs(outputs: Readonly<Record<string, unknown>>): void {
    this.setValue("outputs", toProfileValue(outputs));
  }
}
