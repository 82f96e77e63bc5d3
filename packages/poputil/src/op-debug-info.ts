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
  if (Object.getPrototypeOf(value) !== Object.prototype) return `<${value.constructor?.name}>`;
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
  constructor(
    graph: Graph,
    debugContext: DebugContextLike | undefined,
    api: string,
    args: Readonly<Record<string, unknown>> = {},
  ) {
    super(debugContext, "poplibs");
    this.setValue("api", api);
    if (Object.keys(args).length > 0) this.setValue("args", toProfileValue(args));
    checkInstance(`${api}'s graph`, graph, Graph).addDebugInfo(this);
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
