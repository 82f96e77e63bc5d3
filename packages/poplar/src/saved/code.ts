/** Turns the vertices' code into data, and back. TypeScript cannot be saved, so its vertices are given again. */
import { PoplarError, show, unreachable } from "../base/errors.js";
import { getOrCreate } from "../base/memo.js";
import type { CodeletBinary } from "../vertex/binary.js";
import type { KernelVariant } from "../vertex/codelet.js";
import { signatureOf, type VertexSignature, withCodelet } from "../vertex/signature.js";
import type { VertexType } from "../vertex/vertex-type.js";

export interface KernelForms {
  readonly fast: Uint8Array;
  readonly checked: Uint8Array;
}

export type SavedCodelet =
  | { readonly kind: "script" }
  /** A library's kernel, for each way of rounding to half. */
  | {
      readonly kind: "kernel";
      readonly nearest: KernelForms;
      readonly stochastic: KernelForms;
      readonly predatesMarks: boolean;
    }
  | { readonly kind: "entry"; readonly binary: number; readonly entry: number; readonly isCounted: boolean };

export interface SavedCode {
  /** One for each of the plan's `vertexTypes`. */
  readonly codelets: readonly SavedCodelet[];
  readonly binaries: readonly CodeletBinary[];
}

const LEFT_OUT = new Uint8Array(0);

function isSameVariant(a: KernelVariant, b: KernelVariant): boolean {
  return a.isChecked === b.isChecked && a.stochasticRounding === b.stochasticRounding;
}

function isScript({ codelet }: VertexType): boolean {
  return codelet.language === "typescript";
}

/** Says all that a signature holds, except its name. */
function describeSignature({ kind, fields, constraints, countsCycles }: VertexSignature): string {
  const declared = fields.map(
    ({ name, access, form, type, align }) =>
      `${JSON.stringify(name)}: ${access} ${form} of ${type} aligned to ${align}`,
  );
  const constrained = constraints.length > 0 ? `, the constraints ${constraints.join(" and ")}` : "";
  return `the kind ${show(kind)}, the fields { ${declared.join(", ")} }${constrained}, and ${countsCycles ? "a" : "no"} cycles function`;
}

function keyOf(signature: VertexSignature): string {
  return JSON.stringify([signature.name, describeSignature(signature)]);
}

function ambiguous(name: string, remedy: string): PoplarError {
  return new PoplarError(
    "duplicate-handle",
    `Two TypeScript vertices are called ${show(name)} and have the same fields, so a saved executable cannot tell them apart. ${remedy}`,
  );
}

/** A cache's entry holds only the variants that `variantsOf` gives for the type at an index: the others are empty. */
export function saveCode(
  types: readonly VertexType[],
  variantsOf?: (type: number) => readonly KernelVariant[],
): SavedCode {
  const scripts = new Set<string>();
  for (const signature of types.filter(isScript).map(signatureOf)) {
    const key = keyOf(signature);
    if (scripts.has(key))
      throw ambiguous(signature.name, "Define the vertex once, or give each its own name.");
    scripts.add(key);
  }
  const binaries = new Map<CodeletBinary, number>();
  const codelets = types.map(({ codelet }, type): SavedCodelet => {
    if (codelet.language === "typescript") return { kind: "script" };
    if (codelet.binary)
      return {
        kind: "entry",
        binary: getOrCreate(binaries, codelet.binary, () => binaries.size),
        entry: codelet.entry,
        isCounted: codelet.isCounted ?? false,
      };
    const formOf = (variant: KernelVariant): Uint8Array =>
      !variantsOf || variantsOf(type).some((each) => isSameVariant(each, variant))
        ? codelet.code(variant)
        : LEFT_OUT;
    const formsOf = (stochasticRounding: boolean): KernelForms => ({
      fast: formOf({ isChecked: false, stochasticRounding }),
      checked: formOf({ isChecked: true, stochasticRounding }),
    });
    return {
      kind: "kernel",
      nearest: formsOf(false),
      stochastic: formsOf(true),
      predatesMarks: codelet.predatesMarks ?? false,
    };
  });
  return { codelets, binaries: [...binaries.keys()] };
}

function findScript(saved: VertexSignature, given: readonly VertexType[]): VertexType {
  const { name } = saved;
  const named = [...new Set(given)].filter((type) => type.name === name && isScript(type));
  if (named.length === 0)
    throw new PoplarError(
      "unknown-vertex",
      `The saved executable needs the TypeScript vertex ${show(name)}. Pass that vertex in deserialize's option "codelets".`,
    );
  const [found, another] = named.filter((type) => keyOf(signatureOf(type)) === keyOf(saved));
  if (another) throw ambiguous(name, "Pass only the one that the executable was compiled with.");
  if (found) return found;
  throw new PoplarError(
    "invalid-vertex",
    `The vertex ${show(name)} was saved with ${describeSignature(saved)}. The one given has ${describeSignature(signatureOf(named[0]))}. Pass the vertex that the executable was compiled with, or compile the graph again.`,
  );
}

/** Those of `given` that the executable does not need are ignored. */
export function restoreCode(
  signatures: readonly VertexSignature[],
  { codelets, binaries }: SavedCode,
  given: readonly VertexType[],
): VertexType[] {
  return signatures.map((signature, i) => {
    const saved = codelets[i];
    const wasm = { language: "wasm", cycles: signature.countsCycles ? "dynamic" : undefined } as const;
    switch (saved.kind) {
      case "script":
        return findScript(signature, given);
      case "kernel": {
        const code = ({ isChecked, stochasticRounding }: KernelVariant): Uint8Array => {
          const forms = stochasticRounding ? saved.stochastic : saved.nearest;
          return isChecked ? forms.checked : forms.fast;
        };
        return withCodelet(signature, { ...wasm, code, predatesMarks: saved.predatesMarks });
      }
      case "entry":
        return withCodelet(signature, {
          ...wasm,
          binary: binaries[saved.binary],
          entry: saved.entry,
          isCounted: saved.isCounted,
          stackBytes: signature.stackBytes,
        });
      default:
        return unreachable(saved);
    }
  });
}
