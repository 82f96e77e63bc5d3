/** What both sessions check and copy as their weights are read and written. */
import { PoplarError } from "@emu/poplar";
import { checkInstance, show, writeFileWhole } from "@emu/poplar/internal";
import type { ModelGraph } from "../../ir/model.js";
import { prune } from "../../ir/prune.js";
import { toLiteral } from "../../tensors/host-tensor.js";
import { bytesOf, Literal } from "../../tensors/literal.js";
import { sameType, showType } from "../../tensors/model-tensor.js";
import { checkWeightIds } from "../../training/checks.js";
import { PyWeightsIO } from "../io/data-flow.js";

const STATE_NAME = /^(Accl[123]?|Step|RandomSeed)___/;

type ValueOf = (id: string) => Literal;

/** The initializers that an earlier training session added to the model. */
export function stateIn(graph: ModelGraph): Map<string, Literal> {
  const used = prune(graph).initializers;
  return new Map([...graph.initializers].filter(([name]) => STATE_NAME.test(name) && !used.has(name)));
}

export function copyOf(literal: Literal): Literal {
  return new Literal(literal.type, literal.dims, new Uint8Array(bytesOf(literal.storage())));
}

export function checkLike(api: string, id: string, given: Literal, own: Literal): Literal {
  if (sameType(own, given)) return given;
  throw new PoplarError(
    own.type === given.type ? "shape-mismatch" : "type-mismatch",
    `${api}: ${show(id)} is ${showType(own)}, but is given ${showType(given)}.`,
  );
}

/** A user's host tensors by id, each of the type and the shape of the session's own. */
export function readGivenWeights(
  api: string,
  given: unknown,
  ids: ReadonlySet<string>,
  current: ValueOf,
): Map<string, Literal> {
  if (typeof given !== "object" || given === null || Symbol.iterator in given)
    throw new PoplarError(
      "invalid-argument",
      `${api} takes an object of host tensors by id, not ${show(given)}.`,
    );
  checkWeightIds(api, Object.keys(given), ids);
  return new Map(
    Object.entries(given).map(([id, tensor]) => [
      id,
      checkLike(api, id, toLiteral(`${api}: ${show(id)}`, tensor), current(id)),
    ]),
  );
}

/** Returns the ids that it has read. */
export function fillWeights(io: PyWeightsIO, known: ReadonlySet<string>, current: ValueOf): string[] {
  const { weights } = checkInstance("readWeights' argument", io, PyWeightsIO);
  const ids = [...readGivenWeights("readWeights", weights, known, current).keys()];
  for (const id of ids) {
    const { data } = weights[id];
    if (!("buffer" in data))
      throw new PoplarError(
        "invalid-argument",
        `readWeights: the array for ${show(id)} must be a typed array.`,
      );
    bytesOf(data as Uint8Array).set(bytesOf(current(id).storage()));
  }
  return ids;
}

export function saveModel(path: string, bytes: () => Uint8Array): void {
  if (typeof path !== "string")
    throw new PoplarError("invalid-argument", `modelToHost takes a file's path, not ${show(path)}.`);
  writeFileWhole(path, bytes());
}
