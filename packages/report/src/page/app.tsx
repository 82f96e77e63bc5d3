import { withCommas } from "@emu/poplar/internal";
import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { fullestTile } from "../analysis/memory.js";
import type { Operation } from "../analysis/operations.js";
import { counted, formatBytes } from "../analysis/units.js";
import { PageContext, type Report } from "./report.js";
import { FindingsView } from "./views/findings.js";
import { LivenessView } from "./views/liveness.js";
import { MemoryView } from "./views/memory.js";
import { OperationsView } from "./views/operations.js";
import { SummaryView } from "./views/summary.js";
import { TraceView } from "./views/trace.js";
import { TrainingView } from "./views/training.js";

const VIEWS = [
  { id: "summary", name: "Summary", View: SummaryView },
  { id: "training", name: "Training", View: TrainingView },
  { id: "memory", name: "Memory", View: MemoryView },
  { id: "liveness", name: "Liveness", View: LivenessView },
  { id: "trace", name: "Trace", View: TraceView },
  { id: "operations", name: "Operations", View: OperationsView },
  { id: "findings", name: "Findings", View: FindingsView },
];
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export function App({ report }: { report: Report }): JSX.Element {
  const { target, findings } = report.profile;
  const [hash, setHash] = useState(location.hash);
  const [dark, setDark] = useState(systemIsDark.matches);
  const [tile, chooseTile] = useState(fullestTile(report.profile).tile);
  const [operation, setOperation] = useState<Operation>();
  useLayoutEffect(() => {
    addEventListener("hashchange", () => setHash(location.hash));
    systemIsDark.addEventListener("change", () => setDark(systemIsDark.matches));
  }, []);
  // Canvases read their colours as they draw, so the theme must be set before they do.
  document.documentElement.dataset.theme = dark ? "dark" : "light";

  const absent = [findings.length === 0 && "findings", !report.training && "training"];
  const views = VIEWS.filter(({ id }) => !absent.includes(id));
  const current = views.find(({ id }) => `#${id}` === hash) ?? views[0];
  const go = (id: string): void => {
    location.hash = id;
    setHash(`#${id}`);
  };
  const chooseOperation = (chosen: Operation): void => {
    setOperation(chosen);
    go("operations");
  };
  const onKeyDown = ({ key }: KeyboardEvent): void => {
    const at = views.indexOf(current);
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[key];
    if (next === undefined) return;
    const { id } = views[(next + views.length) % views.length];
    go(id);
    document.getElementById(`tab-${id}`)?.focus();
  };

  return (
    <PageContext.Provider value={{ ...report, tile, operation, chooseTile, chooseOperation }}>
      <header>
        <div class="title">
          <span class="brand">emu</span>
          <h1>{document.title}</h1>
          <span class="muted">
            {target.replicas && `${withCommas(target.replicas)} replicas of `}
            {target.numIPUs} × {target.arch} · {counted(target.numIPUs * target.tilesPerIPU, "tile")} of{" "}
            {formatBytes(target.bytesPerTile)} · {target.clockHz / 1e9} GHz
          </span>
          <button type="button" onClick={() => setDark(!dark)}>
            {dark ? "Light" : "Dark"} theme
          </button>
        </div>
        <div role="tablist" aria-label="Views" onKeyDown={onKeyDown}>
          {views.map(({ id, name }) => (
            <button
              key={id}
              id={`tab-${id}`}
              type="button"
              role="tab"
              aria-selected={id === current.id}
              onClick={() => go(id)}
            >
              {name}
              {id === "findings" && <span class="count">{findings.length}</span>}
            </button>
          ))}
        </div>
      </header>
      <main>
        <div role="tabpanel" aria-labelledby={`tab-${current.id}`}>
          <current.View />
        </div>
      </main>
    </PageContext.Provider>
  );
}
