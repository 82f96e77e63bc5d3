/** Finds the vertex classes of a file in its debug information. */
import { Metadata, type MetadataNode } from "./ir/metadata.js";
import { CONSTRAINT_MEMBER } from "./source.js";

export interface VertexClass {
  /** As Poplar names it, such as `ns::Scale<half,float2,ns::Mode::fast>`. */
  readonly name: string;
  /** As C++ spells it. */
  readonly spelling: string;
  readonly members: readonly string[];
  /** The members that have metadata, which makes one more field for each. */
  readonly quarterEdges: readonly string[];
  readonly constraints: readonly string[];
}

const VERTEX_BASE = /^poplar::(?:Multi|Supervisor)?Vertex$/;
const VECTOR = /__attribute__\(\(__vector_size__\((\d+) \* sizeof\(([\w ]+)\)\)\)\) \2/g;
const ENUM_VALUE = /\(([\w:]+)\)(-?\d+)/g;

function qualifiedName(node: MetadataNode): string {
  const scope = node.follow("scope");
  const outer = scope.kind === "DINamespace" || scope.kind === "DICompositeType" ? qualifiedName(scope) : "";
  return [outer, node.get("name").replaceAll("(anonymous namespace)::", "")].filter(Boolean).join("::");
}

/** A class and all that it derives from, bases first. */
function lineageOf(node: MetadataNode): MetadataNode[] {
  if (/^DW_TAG_(?:typedef|const_type)$/.test(node.get("tag"))) return lineageOf(node.follow("baseType"));
  const bases = node.list("elements").filter((element) => element.get("tag") === "DW_TAG_inheritance");
  return [...bases.flatMap((base) => lineageOf(base.follow("baseType"))), node];
}

function hasMetadata(member: MetadataNode): boolean {
  return lineageOf(member.follow("baseType")).some((base) => base.get("name") === "QuarterField");
}

function poplarName(spelling: string, types: readonly MetadataNode[]): string {
  const enumerator = (cast: string, type: string, value: string): string => {
    const node = types.find((candidate) => qualifiedName(candidate) === type);
    const name = node
      ?.list("elements")
      .find((element) => element.get("value") === value)
      ?.get("name");
    if (!node || !name) return cast;
    return node.get("flags").includes("DIFlagEnumClass") ? `${type}::${name}` : type.replace(/\w+$/, name);
  };
  return spelling
    .replace(VECTOR, (_, lanes, type: string) => type.replace("unsigned ", "u") + lanes)
    .replace(ENUM_VALUE, enumerator)
    .replaceAll("__fp16", "half")
    .replace(/\((?:unsigned )?short\)|\b(\d+)U?L{0,2}\b/g, "$1")
    .replace(/\s*([<>,])\s*/g, "$1");
}

export function findVertexClasses(ir: string, constraintLists: readonly string[][]): VertexClass[] {
  const types = new Metadata(ir).all("DICompositeType");
  const inSourceOrder = types.toSorted((a, b) => Number(a.get("line")) - Number(b.get("line")));
  return inSourceOrder.flatMap((type) => {
    const lineage = lineageOf(type);
    if (!lineage.slice(0, -1).some((base) => VERTEX_BASE.test(qualifiedName(base)))) return [];
    const elements = lineage.flatMap((node) => node.list("elements"));
    const fields = elements.filter(
      (element) =>
        element.get("tag") === "DW_TAG_member" && !/StaticMember|Artificial/.test(element.get("flags")),
    );
    const members = fields.map((field) => field.get("name"));
    const quarterEdges = fields.filter(hasMetadata).map((field) => field.get("name"));
    const constraints = elements
      .map((element) => element.get("name"))
      .filter((name) => name.startsWith(CONSTRAINT_MEMBER))
      .flatMap((name) => constraintLists[Number(name.slice(CONSTRAINT_MEMBER.length))]);
    const spelling = qualifiedName(type);
    return { name: poplarName(spelling, types), spelling, members, quarterEdges, constraints };
  });
}
