/** Every operator that a model may use: ours, from src/ops, and those that users register. */
import { PoplarError } from "@emu/poplar";
import { checkInteger, getOrCreate, show } from "@emu/poplar/internal";
import {
  describeNode,
  EMU_DOMAIN,
  GRAPHCORE_DOMAIN,
  MICROSOFT_DOMAIN,
  type ModelGraph,
  type Node,
  ONNX_DOMAIN,
} from "./ir/model.js";
import { allNodes } from "./ir/walk.js";
import { emuFamilies, graphcoreFamilies, microsoftFamilies, onnxFamilies } from "./ops/index.js";
import type { AttributeSchema, Attributes } from "./opx/attributes.js";
import type { OpDefinition, OpSchema, OpxClass } from "./opx/definition.js";
import type { GradientRule } from "./opx/gradient.js";
import type { OperatorIdentifier } from "./opx/op.js";
import { Opx } from "./opx/opx.js";

/** One registered operator. */
export interface Operator extends OperatorIdentifier {
  /** The group that the manual lists it under. */
  readonly family: string;
  readonly definition: OpDefinition;
}

/** By domain and type, users' first, and then the newest version first. */
const operators = new Map<string, Operator[]>();

function keyOf(domain: string, type: string): string {
  return `${domain} ${type}`;
}

function add(operator: Operator): void {
  const { domain, type, version } = operator;
  const versions = getOrCreate(operators, keyOf(domain, type), (): Operator[] => []);
  if (
    versions.some(
      (other) => other.version === version && other.definition.custom === operator.definition.custom,
    )
  )
    throw new PoplarError(
      "duplicate-handle",
      `Version ${version} of the operator ${show(type)} in ${show(domain)} is registered already.`,
    );
  versions.push(operator);
  // A user's operator goes before ours, so that a program which supplied one before we did keeps working.
  versions.sort(
    (a, b) => Number(!a.definition.custom) - Number(!b.definition.custom) || b.version - a.version,
  );
}

for (const [domain, families] of [
  [ONNX_DOMAIN, onnxFamilies],
  [GRAPHCORE_DOMAIN, graphcoreFamilies],
  [MICROSOFT_DOMAIN, microsoftFamilies],
  [EMU_DOMAIN, emuFamilies],
] as const) {
  for (const [family, definitions] of Object.entries<Record<string, OpDefinition>>(families)) {
    for (const [type, definition] of Object.entries(definitions))
      add({ domain, type, version: definition.since ?? 1, family, definition });
  }
}

/** Checks what a user passed as an operator's identifier. */
export function checkIdentifier(what: string, opid: unknown): OperatorIdentifier {
  const { domain, type, version } = Object(opid) as Partial<OperatorIdentifier>;
  if (typeof domain !== "string" || typeof type !== "string" || type === "")
    throw new PoplarError(
      "invalid-argument",
      `${what} takes an operator's { domain, type, version }, not ${show(opid)}.`,
    );
  return {
    domain: domain || ONNX_DOMAIN,
    type,
    version: checkInteger(`${what}'s version`, version, 1, 2 ** 31 - 1),
  };
}

/** Lets every session grow the operator `opid` with the class `opx`. `schema` has its nodes checked first. */
export function registerOpx<A = Attributes>(
  opid: OperatorIdentifier,
  opx: OpxClass<A>,
  schema: OpSchema<AttributeSchema> = {},
): void {
  const checked = checkIdentifier("registerOpx", opid);
  if (typeof opx !== "function" || !(opx.prototype instanceof Opx))
    throw new PoplarError(
      "invalid-argument",
      `registerOpx takes a class that extends Opx, not ${show(opx)}.`,
    );
  const { inputs, outputs, attributes } = schema;
  add({
    ...checked,
    family: "custom",
    definition: { inputs, outputs, attributes, opx: opx as unknown as OpxClass, custom: true },
  });
}

const gradients = new Map<string, { readonly version: number; readonly rule: GradientRule }[]>();

/** Lets every training session differentiate the operator `opid` by `rule`. That goes before any rule of ours. */
export function registerGradient<A = Attributes>(opid: OperatorIdentifier, rule: GradientRule<A>): void {
  const { domain, type, version } = checkIdentifier("registerGradient", opid);
  if (typeof rule !== "function")
    throw new PoplarError(
      "invalid-argument",
      `registerGradient takes a function for its rule, not ${show(rule)}.`,
    );
  const versions = getOrCreate(gradients, keyOf(domain, type), () => []);
  if (versions.some((other) => other.version === version))
    throw new PoplarError(
      "duplicate-handle",
      `Version ${version} of the operator ${show(type)} in ${show(domain)} has a gradient registered already.`,
    );
  versions.push({ version, rule: rule as GradientRule });
  versions.sort((a, b) => b.version - a.version);
}

/** The rule that a user has given for a node's operator. */
export function findCustomGradient({ domain, type, opset }: Node): GradientRule | undefined {
  return gradients.get(keyOf(domain, type))?.find(({ version }) => version <= opset)?.rule;
}

export function findGradient(node: Node): OpDefinition["gradient"] {
  return findCustomGradient(node) ?? findDefinition(node)?.gradient;
}

/** Every registered operator, ours first. */
export function listOperators(): Operator[] {
  return [...operators.values()].flat();
}

/** The newest definition that the node's opset has. */
export function findDefinition({
  domain,
  type,
  opset,
}: Pick<Node, "domain" | "type" | "opset">): OpDefinition | undefined {
  return operators.get(keyOf(domain, type))?.find(({ version }) => version <= opset)?.definition;
}

/** Whether `node` is one of ONNX's operators, as we define it. */
export function isOnnxOp(node: Node): boolean {
  return node.domain === ONNX_DOMAIN && !findDefinition(node)?.custom;
}

/** Whether each run of `node` gives other outputs. */
export function isRandomOp(node: Node): boolean {
  return findDefinition(node)?.random === true;
}

/** Whether `node` runs in step with other replicas. */
export function isCollective(node: Node): boolean {
  return findDefinition(node)?.collective !== undefined;
}

/** Throws if a node could not be read. */
export function checkReadable(graph: Pick<ModelGraph, "nodes">): void {
  for (const { unreadable } of allNodes(graph)) if (unreadable) throw unreadable;
}

/** Throws one error that lists every operator that is not registered. Those usually explain any unreadable node too. */
export function checkSupported(graph: Pick<ModelGraph, "nodes">): void {
  const unsupported = new Map<string, Node[]>();
  for (const node of allNodes(graph))
    if (!findDefinition(node))
      getOrCreate(unsupported, keyOf(node.domain, node.type), (): Node[] => []).push(node);
  if (unsupported.size === 0) {
    checkReadable(graph);
    return;
  }
  const lines = [...unsupported].map(([key, nodes]) => {
    const { domain, opset } = nodes[0];
    const more = nodes.length > 5 ? ` and ${nodes.length - 5} more` : "";
    const since = operators.get(key)?.at(-1)?.version;
    const hint = since === undefined ? "" : `; it exists from opset ${since}`;
    return `  ${nodes.slice(0, 5).map(describeNode).join(", ")}${more} (domain ${show(domain)}, opset ${opset}${hint})`;
  });
  throw new PoplarError(
    "unsupported-operator",
    `The model uses unsupported operators:\n${lines.join("\n")}\nExport it without them. Only a TypeScript program can add operators, with registerOpx.`,
  );
}
