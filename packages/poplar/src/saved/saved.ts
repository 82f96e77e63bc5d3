/** An executable as bytes, and back. */
import { PoplarError } from "../base/errors.js";
import type { CompiledGraph, ExecutableParts } from "../compiled/compiled-graph.js";
import type { Step } from "../compiled/steps.js";
import { NO_WHOLES, type Wholes } from "../compiled/wholes.js";
import { estimateCosts } from "../compiler/cost/cost.js";
import { usableWholes, withoutCovered } from "../link/wholes.js";
import type { KernelVariant } from "../vertex/codelet.js";
import type { VertexType } from "../vertex/vertex-type.js";
import { checkWholes } from "./check-wholes.js";
import { restoreCode, saveCode } from "./code.js";
import type { BlobWriter } from "./codec.js";
import { type Contents, invalidExecutable, readContainer, writeContainer } from "./container.js";
import { SAVED_EXECUTABLE } from "./schema.js";
import { restoreWholes, saveWholes } from "./wholes.js";

function changesRounding({ operation }: Step): boolean {
  return operation.kind === "host" && operation.action.kind === "rounding";
}

/** For each vertex type, the variants that may run in an engine that starts with `first`. Whole forms need none. */
function variantsThatRun(
  compiled: CompiledGraph,
  wholes: Wholes,
  first: KernelVariant,
): (type: number) => KernelVariant[] {
  const taken = first.isChecked ? NO_WHOLES : usableWholes(compiled, wholes, first.stochasticRounding);
  const { computeSets, steps } = withoutCovered(compiled, taken).plan;
  const types = new Set(computeSets.flatMap(({ groups }) => groups.map(({ type }) => type)));
  const variants = steps.some(changesRounding)
    ? [false, true].map((stochasticRounding) => ({ ...first, stochasticRounding }))
    : [first];
  return (type) => (types.has(type) ? variants : []);
}

/** Given the variant that a cache's entry starts with, the blobs are raw views of the executable's own tables. */
export function toContents(
  { compiled, vertexTypes, wholes, initialValues, options }: ExecutableParts,
  forCache?: KernelVariant,
): Contents {
  const groupCosts = compiled.costs.computeSets.map(({ groups }) => groups);
  const code = saveCode(vertexTypes, forCache && variantsThatRun(compiled, wholes, forCache));
  const writer: BlobWriter = { blobs: new Map(), isRaw: forCache !== undefined };
  const root = SAVED_EXECUTABLE.write(
    {
      ...compiled,
      groupCosts,
      code,
      wholes: saveWholes(wholes, forCache),
      initialValues: [...initialValues],
      options,
    },
    writer,
  );
  const blobs = [...writer.blobs.keys()];
  return { root, blobs: blobs.map((blob) => new Uint8Array(blob.buffer, blob.byteOffset, blob.byteLength)) };
}

export function fromContents(
  { root, blobs }: Contents,
  scripts: readonly VertexType[],
  isRaw: boolean,
): ExecutableParts {
  const { groupCosts, code, wholes, initialValues, options, ...data } = SAVED_EXECUTABLE.read(root, {
    blobs,
    isRaw,
    arrays: new Map(),
  });
  const vertexTypes = restoreCode(data.plan.vertexTypes, code, scripts);
  const compiled = { ...data, costs: estimateCosts(data.machine, data.plan, groupCosts) };
  return { compiled, vertexTypes, wholes: restoreWholes(wholes, isRaw), initialValues, options };
}

export function saveExecutable(parts: ExecutableParts): Uint8Array<ArrayBuffer> {
  return writeContainer(toContents(parts));
}

/** The result shares no memory with `file`. */
export function restoreExecutable(file: Uint8Array, scripts: readonly VertexType[]): ExecutableParts {
  try {
    const parts = fromContents(readContainer(file), scripts, false);
    checkWholes(parts);
    return { ...parts, isFromFile: true };
  } catch (error) {
    if (error instanceof PoplarError) throw error;
    throw invalidExecutable(`cannot be read (${(error as Error).message})`, error);
  }
}
