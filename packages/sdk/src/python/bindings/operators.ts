/** The Builder's operator methods, whose arguments arrive by name. */
import { listOperators, listSignatures, type MethodSignature, type Parameter } from "@emu/popart/internal";
import { getOrCreate } from "@emu/poplar/internal";
import type { Callable } from "../../bridge/server.js";
import type { Bindings } from "../../common/bindings.js";
import { ScopedBuilder } from "./builder.js";

type Domain = Parameters<typeof listSignatures>[0];
type Given = Record<string, unknown>;

/** A member of one of Python's enums, where an attribute may want the name or the number. */
class Enumerator {
  constructor(
    readonly name: string,
    readonly value: number,
  ) {}
}

const signatures = new Map<string, Map<string, MethodSignature>>();

function signatureOf(domain: Domain, opset: number, name: string): MethodSignature {
  const list = (): Map<string, MethodSignature> =>
    new Map(listSignatures(domain, opset).map((each) => [each.name, each]));
  return getOrCreate(signatures, `${domain} ${opset}`, list).get(name) as MethodSignature;
}

/** The attributes that a model holds as the code of a character, and a script gives as the character. */
export const CHARACTERS: readonly string[] = ["separator", "openBracket", "closeBracket"];

/** What a method does with its arguments, beyond naming them. */
const ADAPTERS: Readonly<Record<string, (given: Given) => Given>> = {
  Constant: ({ is_value_sparse, ...given }) => (is_value_sparse ? { ...given, is_value_sparse } : given),
  // The overload that has no batch_axis.
  Init: ({ batch_axis, ...given }) =>
    typeof batch_axis === "number"
      ? { ...given, batch_axis }
      : { ...given, debugContext: batch_axis ?? given.debugContext },
  // That of ai.graphcore takes its one tensor without a list.
  Reshape: ({ args, ...given }) => ({ ...given, args: typeof args === "string" ? [args] : args }),
};

function toAttribute(
  { type }: MethodSignature,
  { key, spec, isRequired }: Parameter,
  value: unknown,
): unknown {
  if (value instanceof ScopedBuilder) return value.builder;
  if (CHARACTERS.includes(key) && typeof value === "string" && value.length === 1) return value.charCodeAt(0);
  if (value instanceof Enumerator) {
    if (spec?.kind === "int" && !spec.rules.choices && !spec.rules.isType) return value.value;
    // Python reserves `None`, and a model holds some names in lower case.
    const name = value.name === "NoReduction" ? "None" : value.name;
    return spec?.rules.choices?.find((choice) => choice === name.toLowerCase()) ?? name;
  }
  // An empty list is the default of PopART's lists, but a reduction over no axes is another thing than one over all.
  const isEmpty = Array.isArray(value) && value.length === 0;
  return isEmpty && !isRequired && !type.startsWith("Reduce") ? undefined : value;
}

function addOperator(
  self: ScopedBuilder,
  domain: Domain,
  opset: number,
  name: string,
  given: Given,
): unknown[] {
  const signature = signatureOf(domain, opset, name);
  const { args = [], num_outputs, debugContext, ...rest } = ADAPTERS[signature.type]?.(given) ?? given;
  const attributes: Given = num_outputs === undefined ? {} : { numOutputs: num_outputs };
  for (const parameter of signature.parameters) {
    const value = toAttribute(signature, parameter, rest[parameter.key]);
    if (value !== undefined) attributes[parameter.key] = value;
  }
  const methods = domain === "ai.onnx" ? self.builder.aiOnnx : self.builder.aiGraphcore;
  const method = (methods as unknown as Record<string, Callable>)[signature.api];
  return [self.inScopes(() => method(args, attributes, debugContext))].flat();
}

export const OPERATORS: Bindings = {
  types: { Enumerator: ([name, value]: [string, number]) => new Enumerator(name, value) },
  calls: {
    "Builder.addOperator": addOperator,
    "popart.getSupportedOperations": (includeInternal: boolean) =>
      listOperators()
        .filter(({ domain }) => includeInternal || !domain.includes("emu"))
        .map(({ domain, type, version }) => [domain, type, version]),
  },
};
