/** Writes the C++ that carries the headers' functions, enums and records across. */
import type { Declarations, Members, Parameter, Prototype } from "./declarations.js";

const isCaller = ({ type }: Parameter): boolean => type.endsWith("emu :: Caller");

/** The line that a call is blamed on. */
function callerOf(parameters: readonly Parameter[]): string {
  for (const parameter of parameters.filter(({ name }) => name)) {
    if (isCaller(parameter)) return `${parameter.name}`;
    if (/\bDebugContext &$/.test(parameter.type)) return `${parameter.name}.location.caller`;
    if (/\bLocated </.test(parameter.type)) return `${parameter.name}.caller`;
  }
  return "emu::Caller::unknown()";
}

function argumentOf({ type, name }: Parameter): string {
  const mayChange = /^(?!const ).* [&*]$/.test(type);
  return `emu::${mayChange ? "inOut" : "in"}(${name})`;
}

function define(prototype: Prototype, records: ReadonlySet<string>): string {
  const { namespaces, classes, name, call, kind, mode, result, parameters, isConst } = prototype;
  const sent = parameters.filter((parameter) => parameter.name && !isCaller(parameter)).map(argumentOf);
  if (kind === "method") sent.unshift(`emu::${isConst ? "in" : "inOut"}(*this)`);
  const args = [`"${call}"`, callerOf(parameters), `{${sent.join(", ")}}`];
  if (mode === "cached") args.unshift(kind === "method" ? "*this" : "0");
  const invoke = (type: string): string => `emu::${mode}<${type}>(${args.join(", ")})`;
  const list = parameters.map((parameter) => `${parameter.type} ${parameter.name ?? ""}`).join(", ");
  const signature = `${[...classes, name].join("::")}(${list})`;
  const definition =
    kind !== "constructor"
      ? `auto ${signature}${isConst ? " const" : ""} -> ${result} { return ${invoke(result)}; }`
      : records.has([...namespaces, ...classes].join("::"))
        ? `${signature} { emu::Codec<${name}>::fill(*this, ${invoke("emu::Value")}); }`
        : `${signature} : ${name}(emu::Slot::take(${invoke("emu::Remote")})) {}`;
  return `namespace ${namespaces.join("::")} { ${definition} }`;
}

function describeEnum({ name, members }: Members): string {
  const pairs = members.map((member) => `{${name}::${member}, "${member}"}`);
  return `template <> struct Enumerators<${name}> {
  static constexpr const char *name = "${name}";
  static constexpr std::pair<${name}, const char *> all[] = {${pairs.join(", ")}};
};`;
}

function describeRecord({ name, members }: Members): string {
  return `template <> struct Fields<${name}> {
  static constexpr const char *name = "${name}";
  static constexpr std::size_t count = ${members.length};
  template <typename Record, typename Visit> static void each(Record &record, Visit visit) {
    ${members.map((member) => `visit("${member}", record.${member});`).join(" ")}
  }
};`;
}

/** A header that tells the codecs about enums and records. `includes` are the headers that declare them. */
export function generateTypes({ enums, records }: Declarations, includes: readonly string[]): string {
  return [
    '#pragma once\n#include "call.hpp"',
    ...includes.map((path) => `#include <${path}>`),
    "namespace emu {",
    ...enums.map(describeEnum),
    ...records.map(describeRecord),
    "}\n",
  ].join("\n");
}

/** A body for each of `prototypes`, which sends its arguments to the server. */
export function generateBodies(prototypes: readonly Prototype[], { records }: Declarations): string {
  const names = new Set(records.map(({ name }) => name));
  return ['#include "types.hpp"', ...prototypes.map((prototype) => define(prototype, names)), ""].join("\n");
}
