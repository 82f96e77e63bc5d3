import { checkInstance } from "../base/errors.js";
import { option, parseOptions } from "../base/options.js";
import type { DebugContextLike } from "../debug/debug-info.js";
import { Graph } from "../graph/graph.js";
import { Sequence } from "../program/control.js";
import { hostBody } from "../program/host.js";
import { FixedProgram } from "../program/program.js";
import type { RoundingMode } from "../vertex/rounding.js";

/** The tiles' floating-point flags. The three traps have no effect: the engine's `floatingPointChecks` does their job. */
export class FloatingPointBehaviour {
  constructor(
    /** Trap on an invalid operation. */
    public inv = true,
    /** Trap on a division by zero. */
    public div0 = true,
    /** Trap on overflow. */
    public oflo = true,
    /** Round to half stochastically. */
    public esr = true,
    /** A half that overflows becomes NaN, rather than the largest half. */
    public nanoo = true,
  ) {}
}

const ON = option.flag(true);
const FLAGS = { inv: ON, div0: ON, oflo: ON, esr: ON, nanoo: ON };

function addRounding(
  api: string,
  graph: Graph,
  prog: Sequence,
  mode: Partial<RoundingMode>,
  debugContext: DebugContextLike | undefined,
): void {
  checkInstance(`${api}'s graph`, graph, Graph);
  checkInstance(`${api}'s prog`, prog, Sequence).add(
    new FixedProgram(api, hostBody({ kind: "rounding", mode }), debugContext),
  );
}

/** Appends a step that sets every tile's flags, for the rest of this run and for later ones. */
export function setFloatingPointBehaviour(
  graph: Graph,
  prog: Sequence,
  behaviour: Partial<FloatingPointBehaviour>,
  debugContext?: DebugContextLike,
): void {
  const { esr, nanoo } = parseOptions("setFloatingPointBehaviour", behaviour, FLAGS);
  addRounding(
    "setFloatingPointBehaviour",
    graph,
    prog,
    { stochasticRounding: esr, halfOverflow: nanoo ? "nan" : "saturate" },
    debugContext,
  );
}

/** Appends a step that turns stochastic rounding on or off. */
export function setStochasticRounding(
  graph: Graph,
  prog: Sequence,
  enable: boolean,
  debugContext?: DebugContextLike,
): void {
  const { esr } = parseOptions("setStochasticRounding", { esr: enable }, FLAGS);
  addRounding("setStochasticRounding", graph, prog, { stochasticRounding: esr }, debugContext);
}
