import { boundsOf, listOperators, type Operator } from "@emu/popart/internal";
import { markdownTable } from "./markdown.js";

/** Where the manual keeps the table. */
export const OPERATORS_PAGE = new URL("../../../docs/operators.md", import.meta.url);

function countOf(count: Operator["definition"]["inputs"]): string {
  const [least, most] = boundsOf(count);
  if (most === Infinity) return `${least} or more`;
  return least === most ? `${least}` : `${least} to ${most}`;
}

const COLUMNS = ["operator", "from opset", "inputs", "outputs", "gradient", "attributes"];

function gradientOf({ type, definition: { gradient, expand, inTraining } }: Operator): string {
  // A Loop is expanded only where its shapes vary.
  if (type === "Loop") return "";
  if (gradient) return typeof gradient === "function" ? "yes" : gradient;
  return expand || inTraining ? "by parts" : "";
}

function row(operator: Operator): string[] {
  const { type, version, definition } = operator;
  const attributes = Object.keys(definition.attributes ?? {}).map((name) => `\`${name}\``);
  return [
    type,
    String(version),
    countOf(definition.inputs),
    countOf(definition.outputs),
    gradientOf(operator),
    attributes.join(", "),
  ];
}

/** docs/operators.md, from PopART's registry. */
export function operatorTable(): string {
  // Only the transforms write the operators of ai.emu, so users never meet them in a model.
  const operators = listOperators().filter(
    ({ definition, domain }) => !definition.custom && domain !== "ai.emu",
  );
  const headingOf = ({ domain, family }: Operator): string => `## ${domain}: ${family}`;
  const sections = [...new Set(operators.map(headingOf))].map((heading) => {
    const members = operators.filter((operator) => headingOf(operator) === heading);
    const rows = members.sort((a, b) => (a.type < b.type ? -1 : 1)).map(row);
    return `${heading}\n\n${markdownTable([COLUMNS, ...rows])}`;
  });
  return `# Operators

<!-- Generated from PopART's registry by \`pnpm conformance --update\`. -->

emu runs these ${operators.length} operators. Each follows the version of its specification that the model's opset
selects, up to opset 27, and later opsets where its meaning is unchanged. The attributes include those that
some versions take as inputs. A model that needs any other operator gets one error that lists them all, and
you can [add your own](extending.md#an-operator-of-your-own). [The conformance runner](../tools/conformance/README.md) tests them.

| gradient | in a [training session](training.md) |
| -------- | --------------------- |
| yes      | The operator has a rule. |
| by parts | The operator stands for other nodes, or holds them. It has a gradient if they have. |
| detached | Its outputs count as constants. |
| (blank)  | It has no gradient, which matters only if it makes floats between the weights and the loss. |

${sections.join("\n\n")}
`;
}
