/** The stages from preprocessed files to an object. */
import { PoplarError } from "@emu/poplar";
import { nodeModule } from "@emu/poplar/internal";
import { glueFor, type VertexClass } from "./classes.js";
import { describeVertex, type VertexDescription } from "./describe.js";
import type { Flags } from "./flags.js";
import { Frontend, type Unit } from "./frontend.js";
import { lowerHalves } from "./ir/halves.js";
import { definedFunctions, instrument } from "./ir/instrument.js";
import { Sites } from "./ir/lines.js";
import { abiHeader, link, scratchBytes } from "./link.js";
import type { CodeletObject } from "./object-file.js";
import { scanUserFiles } from "./source.js";
import { type Clang, PURPOSE } from "./toolchain.js";

/** Codelets read one type's bytes as another's, so the code that runs makes no use of strict aliasing. */
const ALIAS_TAGS = /, !tbaa(?:\.struct)? !\d+/g;
const PRINTS = /^declare .*@(?:v?printf|puts|putchar)\(/m;
const STREAMS = /^@(?:stdin|stdout|stderr) = /m;
/** A variable of static storage, or a function of the C library that has one. */
const STATE =
  /^@(?!llvm\.)\S+ = (?!external )(?:\w+ )*global |^declare .*@(?:s?rand|s?random|[dlms]rand48|strtok)\(/m;

function buildIn(folder: string, clang: Clang, flags: Flags, units: readonly Unit[]): CodeletObject {
  const frontend = new Frontend(clang, flags);
  const classes: VertexClass[] = [];
  const vertices: VertexDescription[] = [];
  const files = units.map((unit) => {
    const userFiles = scanUserFiles(unit.text);
    const first = classes.length;
    // Several files may include one class.
    for (const found of frontend.findClasses(unit, folder))
      if (!classes.some(({ spelling }) => spelling === found.spelling)) classes.push(found);
    const own = classes.slice(first);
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
    vertices.push(...own.flatMap((found, i) => describeVertex(ir, found, first + i) ?? []));
    return { ir: lowerHalves(ir.replace(ALIAS_TAGS, "")), warnings, userFiles };
  });
  const irs = files.map(({ ir }) => ir);
  const prints = irs.some((ir) => PRINTS.test(ir));
  const { join } = nodeModule("node:path", PURPOSE);
  nodeModule("node:fs", PURPOSE).writeFileSync(join(folder, "abi.h"), abiHeader(classes, prints));

  const sites = new Sites();
  const functions = new Set(irs.flatMap(definedFunctions));
  const instrumented = files.map(({ ir, userFiles }) =>
    instrument(ir, functions, sites.reader(ir, userFiles)),
  );
  return {
    vertices,
    fast: link(clang, "fast", irs, flags.optimisation, folder),
    checked: link(clang, "checked", instrumented, "-O1", folder),
    sites: sites.locations,
    isStateful: irs.some((ir) => STATE.test(ir)),
    scratchBytes: scratchBytes(prints),
    warnings: files.map(({ warnings }) => warnings).join(""),
  };
}

export function build(clang: Clang, flags: Flags, units: readonly Unit[]): CodeletObject {
  const { mkdtempSync, rmSync } = nodeModule("node:fs", PURPOSE);
  const { join } = nodeModule("node:path", PURPOSE);
  const folder = mkdtempSync(join(nodeModule("node:os", PURPOSE).tmpdir(), "emu-popc-"));
  try {
    return buildIn(folder, clang, flags, units);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
