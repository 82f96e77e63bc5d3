/** The versions that a model imports, and what is suspect about them. */
import { show } from "@emu/poplar/internal";
import type { ModelProto, OperatorSetIdProto } from "onnx-buf";
import { ONNX_DOMAIN } from "../ir/model.js";

/** The last versions whose changes the operators and the reader follow. */
const NEWEST_OPSET = 28;
const NEWEST_IR_VERSION = 14;

/** Which of a domain's imports counts. The specification says the highest, and onnxruntime takes the last. */
export type ImportRule = "highest" | "last";

export function domainOf({ domain }: { readonly domain: string }): string {
  return domain || ONNX_DOMAIN;
}

export function readOpsets(imports: readonly OperatorSetIdProto[], rule: ImportRule): Map<string, number> {
  const ordered = rule === "last" ? imports : imports.toSorted((a, b) => Number(a.version - b.version));
  return new Map(ordered.map((entry) => [domainOf(entry), Number(entry.version)]));
}

/** A warning for each domain whose version follows from the rule. */
export function rivalImports({ opsetImport, functions }: ModelProto): string[] {
  return [opsetImport, ...functions.map((each) => each.opsetImport)].flatMap((imports) => {
    const last = readOpsets(imports, "last");
    return [...readOpsets(imports, "highest")]
      .filter(([domain, version]) => version !== last.get(domain))
      .map(
        ([domain, version]) =>
          `The model imports the domain ${show(domain)} at opsets ${version} and ${last.get(domain)}. The highest counts, but onnxruntime takes the last. Import it once.`,
      );
  });
}

/** A warning for each version that is newer than the emulator. */
export function unknownVersions({ irVersion, opsetImport, functions }: ModelProto): string[] {
  const opsets = [...opsetImport, ...functions.flatMap((each) => each.opsetImport)]
    .filter((entry) => domainOf(entry) === ONNX_DOMAIN && entry.version > NEWEST_OPSET)
    .map(
      ({ version }) =>
        `The model imports opset ${version}, but the newest known is ${NEWEST_OPSET}. Its operators run as they do there.`,
    );
  if (irVersion <= NEWEST_IR_VERSION) return opsets;
  return [
    ...opsets,
    `The model has IR version ${irVersion}, but the newest known is ${NEWEST_IR_VERSION}. What later versions add is ignored.`,
  ];
}
