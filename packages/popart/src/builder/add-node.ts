import { type DebugContextLike, PoplarError } from "@emu/poplar";
import { checkInteger, range, show } from "@emu/poplar/internal";
import { type Attribute, type Node, ONNX_DOMAIN } from "../ir/model.js";
import { fromAllAttributes } from "../ir/placing.js";
import { capturesOf, freshName } from "../ir/walk.js";
import { readAttributes, unknownAttribute } from "../opx/attributes.js";
import { checkCounts } from "../opx/create.js";
import { boundsOf, type OpDefinition } from "../opx/definition.js";
import type { OperatorIdentifier } from "../opx/op.js";
import { type GraphOf, toAttribute } from "../opx/write-attribute.js";
import { findDefinition } from "../registry.js";
import type { Literal } from "../tensors/literal.js";
import { toConstant, toTypedAttribute } from "./attribute-input.js";
import { BuilderDebugInfo } from "./debug-info.js";
import type { GraphDraft } from "./draft.js";

const MAX_OUTPUTS = 2 ** 16;

/** One call of the builder that adds an operator. */
export interface OpCall {
  readonly api: string;
  readonly opid: OperatorIdentifier;
  readonly inputs: unknown;
  readonly attributes: unknown;
  /** By default, as many as the attributes imply, or the fewest that the operator has. */
  readonly numOutputs: unknown;
  readonly debugContext: DebugContextLike | undefined;
}

function convertAttributes(
  given: unknown,
  definition: OpDefinition | undefined,
  graphOf: GraphOf,
): Map<string, Attribute> {
  if (typeof given !== "object" || given === null || Array.isArray(given))
    throw new PoplarError(
      "invalid-argument",
      `The attributes must be an object, but are ${show(given)}. The debug context comes after them.`,
    );
  const schema = definition?.attributes;
  const entries = (given instanceof Map ? [...given] : Object.entries(given)).filter(
    ([, value]) => value !== undefined && value !== null,
  );
  return new Map(
    entries.map(([name, value]) => {
      if (schema && !Object.hasOwn(schema, name)) throw unknownAttribute(name, schema);
      return [name, toAttribute(name, value, schema?.[name], graphOf)];
    }),
  );
}

/** The node that a call asks for, checked, with the attributes that its opset takes as inputs set apart. */
function planNode(
  graph: GraphDraft,
  call: OpCall,
  graphOf: GraphOf,
): { node: Node; written: Map<string, Attribute>; constants: Map<number, [string, Literal]> } {
  const { domain, type, version: opset } = call.opid;
  if (!Array.isArray(call.inputs))
    throw new PoplarError(
      "invalid-argument",
      `The inputs must be a list of tensor ids, but are ${show(call.inputs)}.`,
    );
  const inputs: string[] = call.inputs.map((id) => id ?? "");
  const definition = findDefinition({ domain, type, opset });
  const written = convertAttributes(call.attributes, definition, graphOf);
  // Of what addInputTensorFromParentGraph made an input, the node gives no argument to those that are only read.
  const passed = type === "If" ? 0 : inputs.length;
  for (const [name, { kind, value }] of written)
    if (kind === "graph") {
      const own = value.inputs.filter((input, i) => i < passed || !graph.sees(input.name));
      written.set(name, { kind, value: { ...value, inputs: own } });
    }
  const draft: Node = {
    name: "",
    domain,
    type,
    opset,
    inputs,
    outputs: [],
    attributes: written,
    origin: "",
  };
  for (const id of [...inputs, ...capturesOf(draft)]) if (id !== "") graph.checkVisible("Its inputs", id);

  const isOnnx = (name: string): boolean => domain === ONNX_DOMAIN && type === name;
  const attributes = new Map(written);
  const constants = new Map<number, [string, Literal]>();
  const schema = Object.entries(definition?.attributes ?? {});
  for (const [name, { rules }] of schema) {
    const attribute = written.get(name);
    if (!attribute || !rules.input || opset < rules.input.since) continue;
    if (inputs[rules.input.index])
      throw new PoplarError(
        "invalid-attribute",
        `${show(name)} is given twice: as an attribute and as input ${rules.input.index}.`,
      );
    const constant = toConstant(attribute);
    // TopK alone takes its one number as a list.
    constants.set(rules.input.index, [name, isOnnx("TopK") ? constant.reshape([1]) : constant]);
    attributes.delete(name);
  }
  const all = range(Math.max(inputs.length, ...[...constants.keys()].map((index) => index + 1))).map(
    (index) => inputs[index] ?? "",
  );
  const unfed = schema.filter(([, { rules }]) => !rules.input || !inputs[rules.input.index]);
  const values = readAttributes(draft, definition?.attributes && Object.fromEntries(unfed), () => undefined);
  const implied =
    definition?.countOutputs?.(values, inputs.length) ?? Math.max(1, boundsOf(definition?.outputs)[0]);
  const count = checkInteger("The number of outputs", call.numOutputs ?? implied, 1, MAX_OUTPUTS);
  // From opset 18, an even Split must say so, and no other Split may.
  if (isOnnx("Split")) {
    if (opset >= 18 && !all[1] && !constants.has(1))
      attributes.set("num_outputs", { kind: "int", value: BigInt(count) });
    else attributes.delete("num_outputs");
  }
  const node = { ...draft, inputs: all, outputs: range(count).map(String), attributes };
  if (definition) checkCounts(node, definition);
  return { node, written, constants };
}

/** Adds the operator, or nothing if the call is wrong. Returns its outputs. */
export function addNode(graph: GraphDraft, call: OpCall, graphOf: GraphOf): string[] {
  const { model } = graph;
  const context = model.scoped(call.debugContext);
  let plan: ReturnType<typeof planNode>;
  try {
    plan = planNode(graph, call, graphOf);
  } catch (error) {
    if (error instanceof PoplarError) error.message = `${call.api}: ${error.message}`;
    throw error;
  }
  const { node, written, constants } = plan;
  const schema = findDefinition(node)?.attributes;
  const typed = new Map(
    [...written].map(([name, attribute]) => [name, toTypedAttribute(attribute, schema?.[name])]),
  );
  const info = new BuilderDebugInfo(
    context,
    call.api,
    (call.inputs as string[]).map((id) => id ?? ""),
    typed,
  );

  const label = model.labelOf(call.debugContext) || node.type;
  const outputs = node.outputs.map((index) => graph.define(model.nextName(label, `:${index}`), info));
  const inputs = node.inputs.map((id, index) => {
    const [name, literal] = constants.get(index) ?? [];
    if (!literal) return id;
    const constant = graph.define(model.nextName(`${label}/${name}`), info);
    graph.initializers.set(constant, literal);
    return constant;
  });
  info.setOutputs(outputs);
  graph.addNode({
    ...node,
    ...fromAllAttributes(new Map([...model.scopedAttributes, ...node.attributes])),
    name: freshName(outputs[0].replace(/:0(\/\d+)?$/, "$1"), model.nodeNames),
    inputs,
    outputs,
    origin: outputs[0],
  });
  model.opsets.set(node.domain, Math.max(node.opset, model.opsets.get(node.domain) ?? 0));
  return outputs;
}
