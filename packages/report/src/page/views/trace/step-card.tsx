import type { JSX } from "preact";
import { describeStep } from "../../../analysis/execution.js";
import { outermost } from "../../../analysis/operations.js";
import { counted } from "../../../analysis/units.js";
import { Button } from "../../parts/controls.js";
import { OperationLink, OperationName, ShowIn } from "../../parts/links.js";
import { StepDetails } from "../../parts/step-details.js";
import { Card, Source } from "../../parts/widgets.js";
import { stepInLiveness } from "../../state/places.js";
import { usePage } from "../../state/report.js";
import type { Navigation } from "./navigation.js";

/** The chosen step, under the name of its outermost operation. */
export function StepCard({
  navigation: { choice, selected, choose, keys },
}: {
  navigation: Navigation;
}): JSX.Element {
  const page = usePage();
  const { step, id } = page.timeline.steps[choice.entry];
  const row = page.operations.of(step.debugId);
  return (
    <Card
      look="step"
      title={<OperationName operation={outermost(row)} />}
      tools={
        <>
          <Button text="Previous step" short="‹" action={keys.common.p} />
          <Button text="Next step" short="›" action={keys.common.n} />
          <Button text="Zoom to step" action={() => choose(choice, selected)} />
          <ShowIn place={stepInLiveness(page, (_, other) => other === id)} />
        </>
      }
    >
      <h3 class="name" aria-live="polite">
        <OperationLink operation={row} text={describeStep(step)} />
        <span class="kind">{counted(step.runs, "run")}</span>
        <Source location={row.location} />
      </h3>
      <StepDetails step={step} />
    </Card>
  );
}
