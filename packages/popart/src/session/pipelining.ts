/** What `enablePipelining` asks of a session, and what the session does where that cannot be had. */
import { OutOfMemoryError, PoplarError } from "@emu/poplar";
import { PipelineRefusal } from "../transforms/pipelining/refusal.js";
import type { Depth } from "../transforms/pipelining/routes.js";
import type { Batching } from "./io/data-flow.js";

export function depthOf({ batchesPerStep, accumulationFactor }: Batching, trains: boolean): Depth {
  if (!trains) return { count: batchesPerStep, option: "the DataFlow's batchesPerStep" };
  if (accumulationFactor > 1) return { count: accumulationFactor, option: "accumulationFactor" };
  throw new PipelineRefusal(
    "without gradient accumulation the weights would change while batches are under way",
    "Turn enableGradientAccumulation on, with an accumulationFactor of at least the number of stages",
  );
}

function refusalOf(error: unknown, trains: boolean): PipelineRefusal {
  if (error instanceof PipelineRefusal) return error;
  if (error instanceof OutOfMemoryError)
    return new PipelineRefusal(
      "the pipeline does not fit the tiles",
      `Use ${trains ? 'autoRecomputation: "Pipeline", ' : ""}smaller micro-batches or more IPUs`,
    );
  // Such as a ring that is past a limit. Whatever is wrong with the model itself, the plain step meets too.
  if (error instanceof PoplarError && error.code !== "callback-failed")
    return new PipelineRefusal(
      `the pipeline does not compile (${error.message})`,
      "Try smaller micro-batches or other stages",
    );
  throw error;
}

/** What `pipelined` compiles; or else what `plain` does, with a warning. A model that fails both ways gets only the error. */
export function pipelinedOr<T>(
  pipelined: () => T,
  plain: () => T,
  trains: boolean,
  warn: (message: string) => void,
): T {
  try {
    return pipelined();
  } catch (error) {
    const { message } = refusalOf(error, trains);
    const result = plain();
    warn(`The model runs unpipelined, although enablePipelining is on: ${message}`);
    return result;
  }
}
