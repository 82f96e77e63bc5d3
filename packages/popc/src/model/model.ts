/**
 * The model: the codelets as Graphcore's popc would optimise them. It never runs. It tells what each place in the
 * source costs, which loops are left, and what each vertex can reach.
 */
import { getOrCreate } from "@emu/poplar/internal";
import { CallGraph } from "../ir/calls.js";
import { LoopValues } from "../ir/loop-values.js";
import { controlFlowOf, type Loop } from "../ir/loops.js";
import { type BasicBlock, type IrFunction, Module, setLinkage } from "../ir/module.js";
import type { Passes } from "../passes.js";
import { probesIn } from "./probes.js";

/** popc does vectorise, but spills and 32-bit accesses eat most of the gain. It has no `memcpy` that beats a loop. */
const PLAIN_LOOPS = ["-unroll-runtime=false", "-unroll-allow-partial=false", "-disable-loop-idiom-all"];
/** WebAssembly's costs would have a branch's work done whether it is taken or not, even what is a call on an IPU. */
const KEPT_BRANCHES = [
  "-phi-node-folding-threshold=0",
  "-two-entry-phi-node-folding-threshold=0",
  "-speculate-one-expensive-inst=false",
  "-bonus-inst-threshold=0",
];
const MODEL_FLAGS = [
  "-fno-vectorize",
  "-fno-slp-vectorize",
  ...[...PLAIN_LOOPS, ...KEPT_BRANCHES].flatMap((flag) => ["-mllvm", flag]),
];
/** With these, LLVM deletes a loop that waits for ever, which the model is asked about. */
const MUST_PROGRESS = /(?<=^attributes #.*)\bmustprogress |(?<=!"llvm\.loop\.)mustprogress/gm;
/** What -O0 leaves on every function. */
const UNOPTIMISED = /(?<=^attributes #.*)\bnoinline (?=.*\boptnone)|(?<=^attributes #.*)\boptnone /gm;

export interface ModelFunction {
  readonly fn: IrFunction;
  readonly order: readonly BasicBlock[];
  /** Outer loops first. */
  readonly loops: readonly LoopValues[];
}

/** A loop of the model. */
export interface ModelLoop {
  readonly fn: IrFunction;
  readonly values: LoopValues;
  readonly isInnermost: boolean;
}

interface ProbedLoop extends ModelLoop {
  /** The probes outside the loops within. */
  readonly own: ReadonlySet<number>;
  /** The probes of the loops within. */
  readonly inner: ReadonlySet<number>;
}

export class Model {
  readonly module: Module;
  readonly calls: CallGraph;
  /** Those that the vertices can reach. */
  readonly functions: readonly ModelFunction[];
  readonly #loopsWith = new Map<number, ProbedLoop[]>();

  /** `source` has its probes. `roots` are the functions that workers run. */
  constructor(source: Module, roots: readonly string[], optimisation: string, passes: Passes) {
    const input = new Module(String(source));
    // Whatever else is visible from outside may then go, once it has been inlined.
    for (const fn of input.functions.values())
      if (!roots.includes(fn.name) && !/^define (?:internal|private)/.test(fn.head))
        setLinkage(fn, "linkonce_odr");
    input.rest = input.rest.replace(MUST_PROGRESS, "");
    if (optimisation !== "-O0") input.rest = input.rest.replace(UNOPTIMISED, "");
    this.module = new Module(passes.optimise(String(input), [optimisation, ...MODEL_FLAGS]));
    this.calls = new CallGraph(this.module);
    this.functions = this.calls.functionsFrom(roots).map((fn) => {
      const { order, loops } = controlFlowOf(fn);
      return { fn, order, loops: loops.map((loop) => new LoopValues(loop)) };
    });
    for (const { fn, loops } of this.functions)
      for (const values of loops) {
        const { blocks } = values.loop;
        const within = loops.filter((other) => other !== values && blocks.has(other.loop.header));
        const innerBlocks = new Set(within.flatMap(({ loop }) => [...loop.blocks]));
        const inner = new Set([...innerBlocks].flatMap(probesIn));
        const own = new Set([...blocks].filter((block) => !innerBlocks.has(block)).flatMap(probesIn));
        const probed = { fn, values, isInnermost: within.length === 0, own, inner };
        for (const probe of new Set([...own, ...inner]))
          getOrCreate(this.#loopsWith, probe, () => []).push(probed);
      }
  }

  /** What became of a loop of the source: nothing, if the optimiser unrolled or deleted the loop wherever it is used. */
  copiesOf({ header, entries, blocks }: Loop): ModelLoop[] {
    const [first] = probesIn(header);
    const before = entries.flatMap(probesIn);
    const body = [...blocks].filter((block) => block !== header).flatMap(probesIn);
    return (this.#loopsWith.get(first) ?? []).filter(({ own, inner }) => {
      if (before.some((probe) => own.has(probe) || inner.has(probe))) return false;
      // An empty entry loses its probe. A loop around a copy is then one itself only if it has some of the body.
      return !inner.has(first) || body.some((probe) => own.has(probe));
    });
  }
}
