/** Emits a pipeline's plan: each stage as a function, and the copies and rings that join the stages. */

import { Block, Call, type DebugInfo, type Program, Sequence, type Tensor, WriteUndef } from "@emu/poplar";
import { getOrCreate, product } from "@emu/poplar/internal";
import type { Pipeline, Route, TypedTensor } from "../../ir/typed.js";
import { cloneOrSpread } from "../../opx/clone.js";
import { byType } from "../by-type.js";
import type { Lowering } from "../lowering.js";
import { Value } from "../value.js";
import { type CopyEnds, copyAll } from "./copy-all.js";
import { Stashes, Station } from "./stashes.js";

/** What a cycle does for one stage, if the stage has a micro-batch. */
export interface StagePrograms {
  readonly streamIn: Program;
  readonly compute: Program;
  readonly streamOut: Program;
  /** After the copies: other IPUs stash what the stage has sent for stages that are further on. */
  readonly receive: Program;
}

export interface PipelinePrograms {
  /** Comes before the first cycle. */
  readonly start: Program;
  readonly stages: readonly StagePrograms[];
  /** All the copies between IPUs. Those of an idle stage carry nothing that is read. */
  readonly exchange: Program;
}

/** A stage while it is emitted. */
interface Stage {
  readonly ipu: number | undefined;
  readonly station: Station;
  /** On other IPUs, by IPU. */
  readonly arrivals: Map<number, Station>;
  /** What leaves the stage, and the buffer in which each waits for the end of the cycle. */
  readonly leaving: Map<Tensor, Tensor>;
  readonly streamIn: Sequence;
  /** Follows the stage's nodes. */
  readonly tail: Sequence;
  readonly streamOut: Sequence;
}

export class PipelineLowering {
  readonly #stages: readonly Stage[];
  readonly #stashes: Stashes;
  readonly #copies: CopyEnds[] = [];

  /** The nodes are grown already, so nothing here changes a layout of theirs. */
  constructor(
    private readonly lowering: Lowering,
    private readonly pipeline: Pipeline,
  ) {
    const { placement, trail } = lowering;
    this.#stashes = new Stashes(placement.weights);
    this.#stages = pipeline.ipus.map((ipu, stage) => {
      const debug = trail.forSession(`stage ${stage}`, {
        pipelineStage: stage,
        ...(ipu !== undefined && { ipu }),
      });
      return {
        ipu,
        station: new Station(placement.graphOf(ipu), stage, debug),
        arrivals: new Map(),
        leaving: new Map(),
        streamIn: new Sequence(),
        tail: new Sequence(),
        streamOut: new Sequence(),
      };
    });
    for (const route of pipeline.routes) this.#route(route);
  }

  /**
   * The model's output at `index`, and the program for what each micro-batch does with that output: `onTiles` within the
   * stage, or else among the streams.
   */
  outlet(output: TypedTensor, index: number, onTiles: boolean): { value: Value; each: Sequence } {
    const stage = this.#stages[this.pipeline.outputStages[index]];
    const value = this.lowering.valueOf(output);
    if (!value.isCarried || value.source.literal || product(output.dims) === 0)
      return { value, each: stage.streamOut };
    const tensor = this.lowering.placement.tensorOf(value, stage.ipu);
    const outlet = new Value(output, {});
    outlet.placed.set(stage.ipu, onTiles ? tensor : this.#leaving(stage, tensor, this.#debugOf(value)));
    return { value: outlet, each: onTiles ? stage.tail : stage.streamOut };
  }

  /** Comes after every `outlet`. `nodesOf` puts the programs of a stage's nodes between two others. */
  programs(nodesOf: (stage: number, before: Program, after: Program) => Program): PipelinePrograms {
    const { placement, trail } = this.lowering;
    const called = (body: Program): Program => new Call(placement.graph.addFunction(body));
    const debug = trail.forSession("start");
    const buffers = this.#stages.flatMap(({ leaving }) => [...leaving.values()]);
    const start = new Sequence([
      this.#stashes.emptying(debug),
      ...byType(buffers).map((tensor) => new WriteUndef(tensor, debug)),
    ]);
    const stages = this.#stages.map(({ station, arrivals, leaving, streamIn, tail, streamOut }, stage) => {
      const before = this.#stashes.restoring(station);
      const after = new Sequence([
        tail,
        copyAll([...leaving], station.debug.child("send")),
        this.#stashes.stashing(station),
      ]);
      station.count(start, after);
      const receive = new Sequence();
      for (const arrival of arrivals.values()) {
        receive.add(this.#stashes.stashing(arrival));
        arrival.count(start, receive);
      }
      const compute = called(new Block(nodesOf(stage, before, after), station.debug));
      return { streamIn, compute, streamOut, receive: arrivals.size > 0 ? called(receive) : receive };
    });
    return { start, stages, exchange: called(copyAll(this.#copies, trail.forSession("ipuCopy"))) };
  }

  #debugOf(value: Value): DebugInfo {
    return value.source.maker?.debug ?? this.lowering.trail.forTensor(value.name ?? "", value);
  }

  /** Later stages of the IPU, and the copies themselves, may overwrite `tensor` within the cycle. */
  #leaving({ leaving, station }: Stage, tensor: Tensor, debug: DebugInfo): Tensor {
    return getOrCreate(leaving, tensor, () => cloneOrSpread(station.graph, tensor, debug.child("sent")));
  }

  #route({ tensor, from, stops, isSteady }: Route): void {
    const { placement, trail } = this.lowering;
    const value = this.lowering.valueOf(tensor);
    if (value.source.literal || product(tensor.dims) === 0) return;
    const stage = this.#stages[from];
    const debug = this.#debugOf(value);
    const source = placement.tensorOf(value, stage.ipu);
    if (value.source.isFeed) stage.streamIn.add(placement.streamIn(tensor.name, source, debug.child()));
    for (const { ipu, readers } of stops) {
      const held = placement.tensorOf(value, ipu);
      if (ipu !== stage.ipu) this.#copies.push([this.#leaving(stage, source, debug), held]);
      if (isSteady) continue;
      const stations = readers.map((reader) => this.#stages[reader].station);
      const arrival = (): Station =>
        new Station(placement.graphOf(ipu), from + 0.5, trail.forSession("receive"));
      if (ipu === stage.ipu) this.#stashes.keep(held, stage.station, stations, debug);
      else if (readers[0] === from + 1) this.#stashes.keep(held, stations[0], stations.slice(1), debug);
      else this.#stashes.keep(held, getOrCreate(stage.arrivals, ipu, arrival), stations, debug);
    }
  }
}
