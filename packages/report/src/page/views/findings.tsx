import type { JSX } from "preact";
import { counted } from "../../analysis/units.js";
import { ShowIn } from "../parts/links.js";
import { Card, Source } from "../parts/widgets.js";
import { searchFor, tileInMemory } from "../state/places.js";
import { usePage } from "../state/report.js";

export function FindingsView(): JSX.Element {
  const page = usePage();
  return (
    <>
      {page.profile.findings.map((finding) => (
        <Card
          key={finding}
          title={<span class="danger">{finding.code}</span>}
          tools={
            <>
              <Source location={finding.location} />
              <ShowIn place={searchFor(page, `${finding.computeSet} ${finding.vertex}`.trim())} />
              <ShowIn place={tileInMemory(page, finding.tile)} />
            </>
          }
        >
          <p class="message">{finding.message}</p>
          <p class="muted">
            Vertex {finding.vertex} in {finding.computeSet || "an unnamed compute set"}:{" "}
            {counted(finding.count, "time")}, first on tile {finding.tile}
            {finding.replica !== undefined && ` of replica ${finding.replica}`}.
          </p>
        </Card>
      ))}
    </>
  );
}
