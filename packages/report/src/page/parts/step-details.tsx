import type { StepRecord } from "@emu/poplar";
import { withCommas } from "@emu/poplar/internal";
import type { JSX } from "preact";
import { PHASE_NAMES } from "../../analysis/execution.js";
import { remarksOn } from "../../analysis/phase-remarks.js";
import { usePage } from "../state/report.js";
import { Swatch } from "./widgets.js";

/** The phases of one run of a step. */
export function StepDetails({ step }: { step: StepRecord }): JSX.Element {
  const { profile } = usePage();
  return (
    <ul class="phases">
      {step.phases
        .map((index) => profile.phases[index])
        .map((phase, place) => (
          <li key={place}>
            <span>
              <Swatch colour={phase.kind} /> {PHASE_NAMES[phase.kind]}
            </span>
            <span class="number">{withCommas(phase.cycles)} est. cycles</span>
            <span class="muted">{remarksOn(phase, profile)}</span>
          </li>
        ))}
    </ul>
  );
}
