/** Finds the rule for a node that reads a bounded tensor, or a list of sizes. */
import { isBounded, SIZE_LISTS } from "../../ir/compound.js";
import { MICROSOFT_DOMAIN, ONNX_DOMAIN } from "../../ir/model.js";
import type { OpDefinition } from "../../opx/definition.js";
import type { Operands } from "../../opx/node-writer.js";
import { indexingRules } from "./indexing.js";
import { elementwise, layerRules, microsoftRules } from "./layers.js";
import { reductionRules } from "./reductions.js";
import type { BoundedNode, Rule } from "./rule.js";
import { shapeRules } from "./shapes.js";
import { followSizes, measuringRules } from "./size-lists.js";

const RULES = new Map(
  Object.entries({
    [ONNX_DOMAIN]: { ...measuringRules, ...shapeRules, ...indexingRules, ...reductionRules, ...layerRules },
    [MICROSOFT_DOMAIN]: microsoftRules,
  }).map(([domain, rules]) => [domain, new Map(Object.entries(rules))]),
);

/** The operators whose rule takes a list of sizes for a shape, and the first input that is such a shape. */
const SHAPE_INPUTS = new Map([
  ...["Reshape", "Expand", "Tile", "Slice", "Split", "Pad", "TopK"].map((type) => [type, 1] as const),
  ...["ConstantOfShape", "Range"].map((type) => [type, 0] as const),
]);

/** With no bounded input, this adds the node as it is. */
const withoutRule: Rule = (node) => node.add();

function ruleFor({ op, nodes: { inputs } }: BoundedNode, definition: OpDefinition): Rule {
  if (definition.custom) return withoutRule;
  const rule = RULES.get(op.domain)?.get(op.type);
  if (inputs.some(isBounded)) return rule ?? (definition.elementwise ? elementwise : withoutRule);
  if (op.domain !== ONNX_DOMAIN) return withoutRule;
  const shapes = inputs.slice(SHAPE_INPUTS.get(op.type) ?? Infinity);
  return rule && shapes.some((input) => input && SIZE_LISTS.has(input)) ? rule : followSizes;
}

export function applyRule(node: BoundedNode, definition: OpDefinition): Operands {
  return [ruleFor(node, definition)(node)].flat();
}
