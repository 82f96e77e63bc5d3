/** Libraries allocate flat variables and hand out reshaped views, whose shapes are in the debug contexts. */
import type { DebugRecord, Profile, VariableRecord } from "@emu/poplar";
import { getOrCreate, product } from "@emu/poplar/internal";

interface Described {
  readonly shape: number[];
  readonly type: unknown;
}

/** The tensors that a context's value describes, each as `{ shape: "[2, 3]", type }`. */
function tensorsIn(value: unknown, depth = 0): Described[] {
  if (typeof value !== "object" || value === null || depth > 2) return [];
  const { shape, type } = value as Record<string, unknown>;
  if (typeof shape !== "string") return Object.values(value).flatMap((item) => tensorsIn(item, depth + 1));
  return /^\[\d+(, ?\d+)*\]$/.test(shape) ? [{ shape: shape.slice(1, -1).split(",").map(Number), type }] : [];
}

function deathOf({ lifetime }: VariableRecord): number {
  return lifetime === "always" ? Number.MAX_SAFE_INTEGER : (lifetime.at(-1) ?? -1);
}

/** The results of a library call, among the flat variables that the call made. */
function resultsOf({ values }: DebugRecord, made: readonly VariableRecord[]): [VariableRecord, number[]][] {
  const results = tensorsIn([values.output, values.outputs]);
  return results.flatMap(({ shape, type }): [VariableRecord, number[]][] => {
    const size = product(shape);
    const alike = results.filter((other) => other.type === type && product(other.shape) === size);
    if (alike.some((other) => other.shape.join() !== shape.join())) return [];
    // A result outlives the call's temporaries of the same size.
    return made
      .filter(
        (variable) => variable.kind === "variable" && variable.type === type && variable.shape?.[0] === size,
      )
      .sort((a, b) => deathOf(b) - deathOf(a))
      .slice(0, alike.length)
      .map((variable) => [variable, shape]);
  });
}

/** Returns how to write a variable's type and shape, such as `half [1, 64, 56, 56]`. Buffers have neither. */
export function describeShapes({ variables, debug }: Profile): (variable: VariableRecord) => string {
  const shapes = new Map<VariableRecord, number[]>();
  const calls = new Map<DebugRecord, VariableRecord[]>();
  for (const variable of variables) {
    if (variable.shape?.length !== 1) continue;
    for (let at = debug[variable.debugId - 1]; at; at = debug[(at.parentId ?? 0) - 1]) {
      if (at.values.output || at.values.outputs) getOrCreate(calls, at, () => []).push(variable);
      const [tensor] = at.values.category === "variable" ? tensorsIn(at.values) : [];
      if (tensor && product(tensor.shape) === variable.shape[0]) shapes.set(variable, tensor.shape);
    }
  }
  // A model's own shape comes first, and then that of the outermost call.
  for (const [call, made] of [...calls].sort(([a], [b]) => a.id - b.id))
    for (const [variable, shape] of resultsOf(call, made))
      if (!shapes.has(variable)) shapes.set(variable, shape);
  return (variable) =>
    variable.shape ? `${variable.type} [${(shapes.get(variable) ?? variable.shape).join(", ")}]` : "";
}
