import type { PhaseRecord } from "@emu/poplar";
import { getOrCreate, withCommas } from "@emu/poplar/internal";
import { describeStep, PHASE_NAMES } from "./execution.js";
import { nameOf } from "./memory.js";
import { CYCLES, factsOf, PARTS, type Subject } from "./operation-text.js";
import { listSources, type Operation, type Operations, pathOf } from "./operations.js";
import { remarksOn } from "./phase-remarks.js";
import { counted, formatLocation, formatShare } from "./units.js";

/** Gives the outermost operations that match a query. Those that match by name come first. */
export type Search = (query: string) => Operation[];

const plain = (text: string): string => text.toLowerCase().replace(/\s+/g, " ").trim();

/**
 * A query's words may lie anywhere in an operation's path, kind, source line, vertex types and variables' names. In the rest of what its
 * row and its panel show they must lie together, since a few short words are somewhere in every call's arguments.
 */
export function createSearch(operations: Operations, subject: Subject): Search {
  const { profile } = subject;
  const remarks = new Map<PhaseRecord, string>();
  const texts = new Map<Operation, { names: string; rest: string }>();
  const describe = (phase: PhaseRecord): string =>
    `${PHASE_NAMES[phase.kind]} ${withCommas(phase.cycles)} est. cycles ${remarksOn(phase, profile)}`;
  const textOf = (row: Operation): { names: string; rest: string } => {
    const { measures, steps } = row;
    const phases = steps.flatMap((step) => step.phases.map((index) => profile.phases[index]));
    const types = phases.flatMap((phase) => (phase.kind === "compute" ? phase.vertexTypes : []));
    const names = [
      pathOf(row),
      row.kind,
      formatLocation(row.location),
      ...types.map(({ name }) => name),
      ...row.variables.map(nameOf),
    ];
    const rest = [
      ...[CYCLES, ...PARTS].flatMap(({ of, format }) => (of(measures) > 0 ? format(of(measures)) : [])),
      measures.total > 0 ? formatShare(measures.total, operations.total.total) : "",
      listSources(row.sources),
      ...steps.map((step) => `${describeStep(step)}, ${counted(step.runs, "run")}`),
      ...phases.map((phase) => getOrCreate(remarks, phase, () => describe(phase))),
      ...factsOf(row, subject).map((fact) => fact.join(" ")),
    ];
    return { names: plain(names.join(" ")), rest: rest.map(plain).join("\n") };
  };
  return (query) => {
    const phrase = plain(query);
    const words = phrase.split(" ");
    const [byName, others]: Operation[][] = [[], []];
    const queue = [...operations.roots];
    for (const row of queue) {
      const { names, rest } = getOrCreate(texts, row, () => textOf(row));
      if (words.every((word) => names.includes(word))) byName.push(row);
      else if (rest.includes(phrase)) others.push(row);
      else for (const child of row.children) queue.push(child);
    }
    const isExact = ({ name }: Operation): number => Number(plain(name).split(" ")[0] === phrase);
    return [...byName.sort((a, b) => isExact(b) - isExact(a)), ...others];
  };
}
