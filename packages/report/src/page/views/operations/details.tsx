import type { JSX } from "preact";
import { describeStep } from "../../../analysis/execution.js";
import { factsOf, labelOf } from "../../../analysis/operation-text.js";
import { type Operation, outermost, pathOf, TENSOR, withDescendants } from "../../../analysis/operations.js";
import { counted } from "../../../analysis/units.js";
import { Button } from "../../parts/controls.js";
import { OperationName, ShowIn } from "../../parts/links.js";
import { Name } from "../../parts/name.js";
import { StepDetails } from "../../parts/step-details.js";
import { Card } from "../../parts/widgets.js";
import {
  operationInTrace,
  stepInLiveness,
  variableInLiveness,
  variableInMemory,
} from "../../state/places.js";
import { usePage } from "../../state/report.js";

const STEPS_SHOWN = 4;

function Links({ operation, rows }: { operation: Operation; rows: ReadonlySet<Operation> }): JSX.Element {
  const page = usePage();
  const [variable] = [...rows].flatMap(({ variables }) => variables).sort((a, b) => b.bytes - a.bytes);
  const inLiveness =
    stepInLiveness(
      page,
      ({ debugId, phases }) => phases.length > 0 && rows.has(page.operations.of(debugId)),
    ) ??
    (variable && variableInLiveness(page, variable));
  return (
    <>
      <ShowIn place={operationInTrace(page, operation)} />
      <ShowIn place={variable?.bytes > 0 ? variableInMemory(page, variable) : undefined} />
      <ShowIn place={inLiveness} />
    </>
  );
}

/** The node, the model's tensor or the call that a row lies in. */
function Owner({ root }: { root: Operation }): JSX.Element {
  const isNode = root.kind !== TENSOR && root.contexts.some(({ layer }) => layer === "popart");
  return (
    <div>
      <dt>{isNode ? "Node" : "Part of"}</dt>
      <dd>
        <OperationName operation={root} />
      </dd>
    </div>
  );
}

export function Details({ operation, onClose }: { operation: Operation; onClose(): void }): JSX.Element {
  const page = usePage();
  const rows = withDescendants([operation]);
  const steps = rows.flatMap((row) => row.steps).sort((a, b) => b.cycles.total - a.cycles.total);
  const path = pathOf(operation) || labelOf(operation);
  return (
    <Card
      title={
        <span class="name">
          {path !== "" && <Name text={path} />}
          <span class="kind">{operation.kind}</span>
        </span>
      }
      tools={
        <>
          <Links operation={operation} rows={new Set(rows)} />
          <Button text="Close" action={onClose} />
        </>
      }
    >
      {steps.slice(0, STEPS_SHOWN).map((step) => (
        <div key={step}>
          <h3>
            {describeStep(step)}, {counted(step.runs, "run")}
          </h3>
          <StepDetails step={step} />
        </div>
      ))}
      {steps.length > STEPS_SHOWN && <h3>And {counted(steps.length - STEPS_SHOWN, "shorter step")}</h3>}
      <dl>
        {operation.parent && <Owner root={outermost(operation)} />}
        {factsOf(operation, page).map(([label, text], place) => (
          <div key={place}>
            <dt>{label}</dt>
            <dd>{text}</dd>
          </div>
        ))}
      </dl>
    </Card>
  );
}
