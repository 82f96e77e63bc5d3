import { withCommas } from "@emu/poplar/internal";
import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { counted, formatBytes } from "../analysis/units.js";
import { Name } from "./parts/name.js";
import { currentAddress, go, watchAddress } from "./state/address.js";
import { PageContext, type Report } from "./state/report.js";
import { FindingsView } from "./views/findings.js";
import { LivenessView } from "./views/liveness.js";
import { MemoryView } from "./views/memory/memory.js";
import { OperationsView } from "./views/operations/operations.js";
import { SummaryView } from "./views/summary/summary.js";
import { TraceView } from "./views/trace/trace.js";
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

function focusSearch(event: KeyboardEvent): void {
  const box = document.querySelector<HTMLInputElement>("[type=search]");
  if (event.key !== "/" || !box || event.target === box || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  box.focus();
  box.select();
}

export function App({ report }: { report: Report }): JSX.Element {
  const { target, findings } = report.profile;
  const [address, setAddress] = useState(currentAddress);
  const [dark, setDark] = useState(systemIsDark.matches);
  useLayoutEffect(() => {
    watchAddress(setAddress);
    addEventListener("keydown", focusSearch);
    systemIsDark.addEventListener("change", () => setDark(systemIsDark.matches));
  }, []);
  useLayoutEffect(() => {
    if (address.focus) document.querySelector<HTMLElement>(address.focus)?.focus();
  }, [address]);
  // Canvases read their colours as they draw, so the theme must be set before they do.
  document.documentElement.dataset.theme = dark ? "dark" : "light";

  const absent = [findings.length === 0 && "findings", !report.training && "training"];
  const views = VIEWS.filter(({ id }) => !absent.includes(id));
  const current = views.find(({ id }) => id === address.view) ?? views[0];
  const onKeyDown = ({ key, altKey, metaKey }: KeyboardEvent): void => {
    const at = views.indexOf(current);
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[key];
    // With Alt or Command, the arrows are the browser's Back and Forward.
    if (next === undefined || altKey || metaKey) return;
    const { id } = views[(next + views.length) % views.length];
    go({ view: id, focus: `#tab-${id}` });
  };

  return (
    <PageContext.Provider value={{ ...report, address }}>
      <header>
        <div class="title">
          <span class="brand">emu</span>
          <h1>
            <Name text={document.title} />
          </h1>
          <span class="muted">
            {target.replicas && `${withCommas(target.replicas)} replicas of `}
            {target.numIPUs} × {target.arch} · {counted(target.numIPUs * target.tilesPerIPU, "tile")} of{" "}
            {formatBytes(target.bytesPerTile)} · {target.clockHz / 1e9} GHz
          </span>
          <button type="button" onClick={() => setDark(!dark)}>
            {dark ? "Light" : "Dark"}
            <span class="wide-only"> theme</span>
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
              tabIndex={id === current.id ? 0 : -1}
              onClick={() => go({ view: id })}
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
