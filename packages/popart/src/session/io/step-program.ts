/** Puts a lowered model's programs together, as the one program of a step. */
import { Block, type Program, Repeat, Sequence } from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import type { Node } from "../../ir/model.js";
import type { Pipeline, TypedGraph } from "../../ir/typed.js";
import type { Lowering, PassPrograms } from "../../lower/lowering.js";
import { PipelineLowering } from "../../lower/pipeline/stages.js";
import { type Anchor, type StepPrograms, sendAnchor } from "./anchors.js";
import type { Batching } from "./data-flow.js";

export interface LoweredStep {
  readonly model: TypedGraph;
  readonly lowering: Lowering;
  readonly passes: PassPrograms;
  readonly anchors: readonly Anchor[];
  readonly batching: Batching;
  readonly trains: boolean;
  /** Whether an anchored weight is sent after its update, where each micro-batch has one. */
  readonly sendsUpdated: boolean;
}

type Ends = Omit<StepPrograms, "each"> & { readonly updated: Sequence };

function repeated(
  { batching, lowering }: LoweredStep,
  count: "batchesPerStep" | "accumulationFactor",
  body: Program,
): Program {
  return batching[count] > 1 ? new Repeat(batching[count], body, lowering.trail.forSession(count)) : body;
}

/** Names a part of a training step for the profile. */
function inPass({ lowering }: LoweredStep, pass: Node["pass"], ...programs: Program[]): Program {
  return new Block(
    programs.length > 1 ? new Sequence(programs) : programs[0],
    lowering.trail.forSession(pass ?? "forward"),
  );
}

/** The micro-batches of one update, or the batches of an inference step, one after the other. */
function inTurn(step: LoweredStep, ends: Ends): Program {
  const { model, lowering, passes, anchors, trains } = step;
  const each = new Sequence();
  for (const [i, anchor] of anchors.entries()) {
    const isLate = trains && step.sendsUpdated && anchor.microBatches === 1 && model.outputs[i].variable;
    sendAnchor(anchor, lowering.valueOf(model.outputs[i]), lowering, {
      ...ends,
      each: isLate ? ends.updated : each,
    });
  }
  if (!trains) return repeated(step, "batchesPerStep", new Sequence([passes(), each]));
  const both = [inPass(step, undefined, passes()), inPass(step, "backward", passes("backward"))];
  return repeated(step, "accumulationFactor", new Sequence([...both, each]));
}

/** The same micro-batches through a pipeline, which fills, stays full for as long as they last, and drains. */
function pipelined(step: LoweredStep, pipeline: Pipeline, ends: Ends): Program {
  const { model, lowering, passes, anchors, trains } = step;
  const { trail } = lowering;
  const emitter = new PipelineLowering(lowering, pipeline);
  for (const [i, anchor] of anchors.entries()) {
    const { value, each } = emitter.outlet(model.outputs[i], i, anchor.isSummed);
    sendAnchor(anchor, value, lowering, { ...ends, each });
  }
  const { start, stages, exchange } = emitter.programs((stage, before, after) => {
    if (!trains) return new Sequence([before, passes(undefined, stage), after]);
    const own = ([undefined, "backward"] as const).filter((pass) =>
      model.nodes.some(({ op }) => op.stage === stage && op.pass === pass),
    );
    return new Sequence(
      own.map((pass, i) =>
        inPass(
          step,
          pass,
          ...(i === 0 ? [before] : []),
          passes(pass, stage),
          ...(i === own.length - 1 ? [after] : []),
        ),
      ),
    );
  });
  const count = stages.length;
  // A stream makes all the IPUs wait, so none may come between the stages' work.
  const cycle = (first: number, last: number): Program => {
    const busy = stages.slice(first, last + 1);
    return new Sequence([
      ...busy.map(({ streamIn }) => streamIn),
      ...busy.map(({ compute }) => compute),
      ...busy.map(({ streamOut }) => streamOut),
      ...(first < count - 1 ? [exchange] : []),
      ...busy.map(({ receive }) => receive),
    ]);
  };
  const phases = {
    fill: new Sequence(range(count - 1).map((last) => cycle(0, last))),
    full: new Repeat(pipeline.depth - count + 1, cycle(0, count - 1), trail.forSession("cycles")),
    drain: new Sequence(range(count - 1).map((done) => cycle(done + 1, count - 1))),
  };
  const blocks = Object.entries(phases).map(
    ([name, body]) => new Block(body, trail.forSession(name, { pipelinePhase: name })),
  );
  const debug = trail.forSession("pipeline", { pipelineStages: count, pipelineDepth: pipeline.depth });
  // What is left of the forward pass copies variables, such as a learning rate, to the other IPUs that read them.
  return new Sequence([passes(), new Block(new Sequence([start, ...blocks]), debug)]);
}

export function stepProgram(step: LoweredStep): Program {
  const { model, passes, trains } = step;
  const ends = { before: new Sequence(), updated: new Sequence(), after: new Sequence() };
  const batches = model.pipeline ? pipelined(step, model.pipeline, ends) : inTurn(step, ends);
  const all = trains
    ? repeated(
        step,
        "batchesPerStep",
        new Sequence([batches, inPass(step, "update", passes("update")), ends.updated]),
      )
    : batches;
  return new Sequence([ends.before, all, ends.after]);
}
