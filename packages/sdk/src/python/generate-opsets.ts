/** Writes Python's classes of operator methods, one for each opset, from the operators' declarations. */
import { listSignatures, type MethodSignature, type Parameter, POPART_OPSETS } from "@emu/popart/internal";
import { CHARACTERS } from "./bindings/operators.js";

const CLASSES = { "ai.onnx": "AiOnnxOpset", "ai.graphcore": "AiGraphcoreOpset" } as const;

const RESERVED = new Set(["lambda", "from", "global", "in", "is"]);

const BY_KEY: Readonly<Record<string, string>> = {
  args: "Sequence[str]",
  num_outputs: "int",
  debugContext: "DebugContextLike",
  ...Object.fromEntries(CHARACTERS.map((key) => [key, "str | Integer"])),
};

const BY_KIND = {
  int: "Integer",
  float: "float",
  string: "str | Enum",
  ints: "Integers",
  floats: "Floats",
  strings: "Sequence[str]",
  tensor: "ArrayLike",
  graph: "Builder",
} as const;

const RESULTS = { none: "None", one: "str", list: "list[str]" } as const;
const CARRIERS = { none: "self._add", one: "return self._one", list: "return self._add" } as const;

const HEADER = `"""The Builder's operator methods. Written by \`emu sdk\`, from the operators' declarations."""

# An operator's attributes change from one opset to the next.
# mypy: disable-error-code="override"

from __future__ import annotations

from typing import TYPE_CHECKING

from ._opset import Opset

if TYPE_CHECKING:
    from enum import Enum
    from typing import Sequence

    from numpy.typing import ArrayLike

    from ._builder import Builder
    from ._debug import DebugContextLike
    from ._opset import Floats, Integer, Integers
`;

const nameOf = ({ keyword }: Parameter): string => (RESERVED.has(keyword) ? `${keyword}_` : keyword);

/** An attribute that is left as `None` has the operator's default. */
function declare(parameter: Parameter, isOptional: boolean): string {
  const { key, spec } = parameter;
  const type = BY_KEY[key] ?? (spec ? BY_KIND[spec.kind] : "object");
  const fallback = { debugContext: ' = ""', args: " = ()" }[key] ?? (spec ? " | None = None" : " = None");
  return `${nameOf(parameter)}: ${type}${isOptional ? fallback : ""}`;
}

function describe({ type, parameters }: MethodSignature): string {
  const defaults = parameters
    .filter(({ spec, isRequired }) => !isRequired && /^(number|string)$/.test(typeof spec?.fallback))
    .map((parameter) => `${nameOf(parameter)}=${JSON.stringify(parameter.spec?.fallback)}`);
  return `Adds the operator ${type}.${defaults.length > 0 ? ` Defaults: ${defaults.join(", ")}.` : ""}`;
}

function method(signature: MethodSignature): string {
  const { name, parameters, returns } = signature;
  const firstOptional = parameters.findIndex(({ isRequired }) => !isRequired);
  const declared = parameters.map((parameter, i) => declare(parameter, i >= firstOptional));
  const isTensor = ({ spec }: Parameter): boolean => spec?.kind === "tensor";
  const given = parameters.filter((each) => !isTensor(each)).map((each) => `"${each.key}": ${nameOf(each)}`);
  const tensors = parameters.filter(isTensor).map((each) => `, ${each.key}=${nameOf(each)}`);
  return `
    def ${name}(self, ${declared.join(", ")}) -> ${RESULTS[returns]}:
        """${describe(signature)}"""
        ${CARRIERS[returns]}("${name}", {${given.join(", ")}}${tensors.join("")})
`;
}

/** Each class extends that of the opset before, and has only the methods that are new or have changed. */
function classesOf(domain: keyof typeof CLASSES): string[] {
  let base = "Opset";
  let inherited = new Set<string>();
  return POPART_OPSETS[domain].map((version) => {
    const name = `${CLASSES[domain]}${version}`;
    const methods = listSignatures(domain, version).map(method);
    const text = `

class ${name}(${base}):
    """The operators of ${domain}, at opset ${version}."""

    domain = "${domain}"
    version = ${version}
${methods.filter((each) => !inherited.has(each)).join("")}`;
    [base, inherited] = [name, new Set(methods)];
    return text;
  });
}

/** The text of `popart/_opsets.py`. */
export function generateOpsets(): string {
  return HEADER + (Object.keys(CLASSES) as (keyof typeof CLASSES)[]).flatMap(classesOf).join("");
}
