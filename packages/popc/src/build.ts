/** The stages from preprocessed files to an object. */
import { PoplarError } from "@emu/poplar";
import { nodeModule, temporaryIn } from "@emu/poplar/internal";
import type { VertexClass } from "./classes.js";
import { describeVertex, type VertexDescription } from "./describe.js";
import type { Flags } from "./flags.js";
import { Frontend, type Unit } from "./frontend.js";
import { glueFor } from "./glue.js";
import { withHooks, withoutAliasTags } from "./hooks.js";
import { lowerHalves } from "./ir/halves.js";
import { instrument } from "./ir/instrument.js";
import { abiHeader, type Linked, link, scratchBytes } from "./link.js";
import type { Call } from "./model/reach.js";
import type { CodeletObject } from "./object-file.js";
import { Passes } from "./passes.js";
import { prepare } from "./prepare.js";
import { isForIpuOnly, refusalFor } from "./refusals.js";
import { scanUserFiles } from "./source.js";
import { type Clang, PURPOSE } from "./toolchain.js";
import { withCoroutines } from "./workers/coroutines.js";

const PRINTS = /^declare .*@(?:v?printf|puts|putchar)\(/m;
const STREAMS = /^@(?:stdin|stdout|stderr) = /m;
/** A variable of static storage, or a function of the C library that has one. */
const STATE =
  /^@(?!llvm\.)\S+ = (?!external )(?:\w+ )*global |^declare .*@(?:s?rand|s?random|[dlms]rand48|strtok)\(/m;

/** What the front end makes of all the files. */
interface Translation {
  readonly irs: string[];
  readonly classes: VertexClass[];
  /** For each class. A base class has none. */
  readonly vertices: (VertexDescription | undefined)[];
  warnings: string;
}

function translate(frontend: Frontend, units: readonly Unit[], folder: string): Translation {
  const all: Translation = { irs: [], classes: [], vertices: [], warnings: "" };
  for (const unit of units) {
    const first = all.classes.length;
    // Several files may include one class.
    for (const found of frontend.findClasses(unit, folder))
      if (!all.classes.some(({ spelling }) => spelling === found.spelling)) all.classes.push(found);
    const own = all.classes.slice(first);
    const { ir, warnings } = frontend.emitIr(
      unit,
      own.map((found, i) => glueFor(found, first + i)).join(""),
      folder,
    );
    if (STREAMS.test(ir))
      throw new PoplarError(
        "unsupported-code",
        `${unit.path} uses stdin, stdout or stderr, but a tile has no files. Use printf.`,
      );
    all.vertices.push(...own.map((found, i) => describeVertex(ir, found, first + i)));
    all.irs.push(ir);
    all.warnings += warnings;
  }
  return all;
}

/** In clang's form. */
function warnUnchecked({ callee, location }: Call): string {
  const place = location ? `${location.file}:${location.line}: ` : "";
  return `${place}warning: a checked run cannot check the memory that ${callee} reads or writes, and its cycles are a fixed guess\n`;
}

function buildIn(folder: string, clang: Clang, flags: Flags, units: readonly Unit[]): CodeletObject {
  const { irs, classes, vertices, warnings } = translate(new Frontend(clang, flags), units, folder);
  const passes = new Passes(clang, folder);
  const ir = passes.join(irs);
  const [prints, isStateful] = [PRINTS.test(ir), STATE.test(ir)];
  const { module, sites, entries, turns } = prepare(
    {
      ir,
      userFiles: new Set(units.flatMap(({ text }) => [...scanUserFiles(text)])),
      kinds: vertices.map((vertex) => vertex?.kind),
      optimisation: flags.optimisation,
      isStateful,
    },
    passes,
  );
  const abi = turns.waits.map((waits, i) => ({
    numFields: classes[i].members.length + classes[i].quarterEdges.length,
    isPlain: vertices[i]?.kind === "vertex",
    waits,
  }));
  const { join } = nodeModule("node:path", PURPOSE);
  nodeModule("node:fs", PURPOSE).writeFileSync(join(folder, "abi.h"), abiHeader(abi, prints));

  const shared = lowerHalves(withoutAliasTags(module));
  const instrumented = instrument(shared, turns.handshaking, sites);
  const forIpuOnly = new Set(module.declarations().filter(isForIpuOnly));
  const finish = (
    form: "fast" | "checked",
    code: string,
    expected: ReadonlySet<string>,
    optimisation: string,
  ): Linked =>
    link(
      clang,
      form,
      withCoroutines(withHooks(code), turns.coroutines, passes),
      expected,
      optimisation,
      folder,
    );
  const fast = finish("fast", shared, forIpuOnly, flags.optimisation);
  const checked = finish("checked", instrumented.ir, fast.missing, "-O1");
  const { missing } = checked;
  const unchecked = entries
    .flatMap((entry) => entry.callsOf(instrumented.unchecked))
    .filter(({ callee }) => !missing.has(callee));
  return {
    vertices: vertices.flatMap((vertex, i) => {
      const { stackBytes, callsOf } = entries[i];
      const [refused] = callsOf(missing);
      return vertex
        ? { ...vertex, isCounted: true, stackBytes, refusal: refused && refusalFor(refused) }
        : [];
    }),
    fast: fast.binary,
    checked: checked.binary,
    sites: sites.locations,
    isStateful,
    scratchBytes: scratchBytes(prints),
    warnings: warnings + [...new Set(unchecked.map(warnUnchecked))].join(""),
  };
}

export function build(clang: Clang, flags: Flags, units: readonly Unit[]): CodeletObject {
  const { mkdirSync, rmSync } = nodeModule("node:fs", PURPOSE);
  const folder = temporaryIn(nodeModule("node:os", PURPOSE).tmpdir());
  mkdirSync(folder, { mode: 0o700 });
  try {
    return buildIn(folder, clang, flags, units);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
