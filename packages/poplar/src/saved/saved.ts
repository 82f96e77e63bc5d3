/** An executable as bytes, and back. */
import { PoplarError } from "../base/errors.js";
import type { ExecutableParts } from "../compiled/compiled-graph.js";
import { estimateCosts } from "../compiler/cost/cost.js";
import type { VertexType } from "../vertex/vertex-type.js";
import { restoreCode, saveCode } from "./code.js";
import type { BlobWriter } from "./codec.js";
import { invalidExecutable, readContainer, writeContainer } from "./container.js";
import { SAVED_EXECUTABLE } from "./schema.js";

export function saveExecutable({
  compiled,
  vertexTypes,
  initialValues,
  options,
}: ExecutableParts): Uint8Array<ArrayBuffer> {
  const groupCosts = compiled.costs.computeSets.map(({ groups }) => groups);
  const writer: BlobWriter = new Map();
  const root = SAVED_EXECUTABLE.write(
    { ...compiled, groupCosts, code: saveCode(vertexTypes), initialValues, options },
    writer,
  );
  return writeContainer({ root, blobs: [...writer.keys()] });
}

/** The result shares no memory with `file`. */
export function restoreExecutable(file: Uint8Array, scripts: readonly VertexType[]): ExecutableParts {
  try {
    const { root, blobs } = readContainer(file);
    const { groupCosts, code, initialValues, options, ...data } = SAVED_EXECUTABLE.read(root, {
      blobs,
      copies: new Map(),
    });
    const vertexTypes = restoreCode(data.plan.vertexTypes, code, scripts);
    const compiled = { ...data, costs: estimateCosts(data.machine, data.plan, groupCosts) };
    return { compiled, vertexTypes, initialValues, options };
  } catch (error) {
    if (error instanceof PoplarError) throw error;
    throw invalidExecutable(`cannot be read (${(error as Error).message})`, error);
  }
}
