/** Where a node runs: fields of ours, which a file holds as PopART's attributes. */
import type { Attribute, Node } from "./model.js";

export const IPU_ATTRIBUTE = "__ipu_number";
export const STAGE_ATTRIBUTE = "__pipeline_stage";

/** A node's attributes as a file has them. */
export function allAttributesOf({ attributes, ipu, stageMark }: Node): Map<string, Attribute> {
  const all = new Map(attributes);
  if (ipu !== undefined) all.set(IPU_ATTRIBUTE, { kind: "int", value: BigInt(ipu) });
  if (stageMark !== undefined) all.set(STAGE_ATTRIBUTE, { kind: "int", value: BigInt(stageMark) });
  return all;
}

/** The fields of a node that has these attributes in a file. */
export function fromAllAttributes(
  all: ReadonlyMap<string, Attribute>,
): Pick<Node, "attributes" | "ipu" | "stageMark"> {
  const attributes = new Map(all);
  const [ipu, stageMark] = [IPU_ATTRIBUTE, STAGE_ATTRIBUTE].map((name) => {
    const attribute = attributes.get(name);
    attributes.delete(name);
    return attribute?.kind === "int" ? Number(attribute.value) : undefined;
  });
  return { attributes, ipu, stageMark };
}
