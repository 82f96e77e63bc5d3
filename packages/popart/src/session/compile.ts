/** One compilation of a model: for one set of shapes, and of the values that decide shapes. */
import {
  Copy,
  type DebugInfo,
  Engine,
  Graph,
  PoplarError,
  Repeat,
  Sequence,
  type SourceLocation,
} from "@emu/poplar";
import { product, sameShape, show, storageOf } from "@emu/poplar/internal";
import { expr, mapInPlace, zero } from "@emu/popops";
import type { ModelGraph, ValueInfo } from "../ir/model.js";
import { DebugTrail } from "../lower/debug-trail.js";
import { Lowering } from "../lower/lowering.js";
import { type Feed, Fragment, type Value } from "../lower/value.js";
import type { ModelTensor } from "../opx/devicex.js";
import { type DataType, deviceType, fromOnnxCode } from "../tensors/data-type.js";
import { checkFits } from "../tensors/limits.js";
import { bytesOf, Literal } from "../tensors/literal.js";
import { AnchorReturnType } from "./data-flow.js";
import type { Settings } from "./options.js";

/** The percentage of compiling that growing the operators takes. */
const GROWING = 50;

/** Where a session's debug contexts come from. */
export interface Provenance {
  readonly calls: ReadonlyMap<string, DebugInfo>;
  readonly location: SourceLocation;
}

/** A returned tensor. Of every `period` transfers of its stream, the last is kept. */
interface Anchor extends ModelTensor {
  readonly name: string;
  readonly period: number;
}

function sameBytes(a: Uint8Array, b: Uint8Array): boolean {
  return a.length === b.length && a.every((byte, i) => byte === b[i]);
}

function outputType({ name, typeCode }: ValueInfo, value: Value): DataType {
  const declared = typeCode === 0 ? value.type : fromOnnxCode(`The output ${show(name)}`, typeCode);
  if (deviceType(declared) === deviceType(value.type)) return declared;
  throw new PoplarError(
    "type-mismatch",
    `The output ${show(name)} is declared as ${declared}, but the model computes ${value.type}.`,
  );
}

export class Compilation {
  readonly engine: Engine;
  readonly anchors: readonly Anchor[];
  readonly #inputs: ReadonlyMap<string, ModelTensor>;
  /** The feeds whose elements the program was compiled for. */
  readonly #decisive = new Map<string, Literal>();
  readonly #lowering: Lowering;
  readonly #batches: number;

  /** `inputs` has the types and shapes of a step's feeds; those that are literals have their elements too. */
  constructor(
    model: ModelGraph,
    inputs: ReadonlyMap<string, ModelTensor>,
    settings: Settings,
    { calls, location }: Provenance,
    foldsWeight: () => boolean,
  ) {
    const { target, dataFlow, warn, onProgress } = settings;
    const graph = new Graph(target);
    // Nodes that only computed a shape, and branches that are given up, leave variables behind.
    graph.dropUnusedVariables();
    const report = (percent: number): void => onProgress?.(Math.floor(percent), 100);
    this.#batches = dataFlow.batchesPerStep;
    this.#inputs = new Map([...inputs].map(([name, { type, dims }]) => [name, { type, dims }]));
    this.#lowering = new Lowering(graph, {
      trail: new DebugTrail(graph, calls, location),
      warn,
      foldsWeight,
      onNode: (done, total) => report((GROWING * done) / total),
    });
    const values = this.#lowering.lowerModel(
      model,
      model.inputs.map(({ name }) => this.#feed(name, inputs.get(name) as ModelTensor)),
    );

    const [before, each, after] = [new Sequence(), new Fragment(), new Sequence()];
    this.anchors = model.outputs.map((output, i) => {
      const returned =
        (this.#batches > 1 && dataFlow.anchors.get(output.name)) || new AnchorReturnType("ALL");
      return this.#anchor(output, values[i], returned, { before, each, after });
    });
    const batch = this.#lowering.main.assemble(each);
    const debug = this.#lowering.trail.forSession("batchesPerStep");
    const program =
      this.#batches > 1 ? new Sequence([before, new Repeat(this.#batches, batch, debug), after]) : batch;
    this.engine = new Engine(graph, program, {
      ...settings.engineOptions,
      onProgress: (done, total) => report(GROWING + ((100 - GROWING) * done) / total),
    });
  }

  /** Whether the program is right for these feeds. */
  matches(feeds: ReadonlyMap<string, Literal>): boolean {
    return (
      feeds.size === this.#inputs.size &&
      [...feeds].every(([name, feed]) => {
        const [compiled, decisive] = [this.#inputs.get(name), this.#decisive.get(name)];
        return (
          compiled?.type === feed.type &&
          sameShape(compiled.dims, feed.dims) &&
          (!decisive || sameBytes(decisive.bytes, feed.bytes))
        );
      })
    );
  }

  /** Runs one step. The feeds are streamed from where they lie, and each anchor into a new array. */
  run(feeds: ReadonlyMap<string, Literal>): Map<string, Literal> {
    for (const [name, stream] of this.#lowering.placement.streams)
      this.engine.connectStream(stream.handle(), (feeds.get(name) as Literal).deviceArray());
    const buffers = this.anchors.map(({ name, type, dims, period }) => {
      const buffer = new (storageOf(deviceType(type)))(product(dims));
      if (buffer.length === 0) return buffer;
      if (period === 1) this.engine.connectStream(`anchor/${name}`, buffer);
      else {
        let transfers = 0;
        this.engine.connectStreamToCallback(`anchor/${name}`, (data) => {
          const bytes = bytesOf(data as Uint8Array);
          bytesOf(buffer).set(bytes, Math.floor(transfers++ / period) * bytes.length);
        });
      }
      return buffer;
    });
    this.engine.run();
    return new Map(
      this.anchors.map(({ name, type, dims }, i) => [
        name,
        Literal.fromDevice(type, dims, bytesOf(buffers[i])),
      ]),
    );
  }

  #feed(name: string, input: ModelTensor): Feed {
    const dims = input.dims.slice(this.#batches > 1 ? 1 : 0);
    const elements = (): Literal => {
      if (!(input instanceof Literal))
        throw new PoplarError(
          "needs-feed",
          `The input ${show(name)} decides a shape, so the model compiles only once it is fed.`,
        );
      const bytes = new Uint8Array(input.bytes);
      const first = bytes.subarray(0, bytes.length / this.#batches);
      if (bytes.some((byte, i) => byte !== first[i % first.length]))
        throw new PoplarError(
          "data-dependent-shape",
          `The input ${show(name)} decides a shape, so it must be the same in every batch of a step.`,
        );
      this.#decisive.set(name, new Literal(input.type, input.dims, bytes));
      return new Literal(input.type, dims, first);
    };
    let known: Literal | undefined;
    return { name, type: input.type, dims, elements: () => (known ??= elements()) };
  }

  #anchor(
    output: ValueInfo,
    value: Value,
    { kind, period }: AnchorReturnType,
    programs: { before: Sequence; each: Fragment; after: Sequence },
  ): Anchor {
    const { name } = output;
    const { before, each, after } = programs;
    const isStacked = this.#batches > 1 && (kind === "ALL" || kind === "EVERYN");
    const anchor = {
      name,
      type: outputType(output, value),
      dims: isStacked ? [this.#batches / period, ...value.dims] : value.dims,
      period,
    };
    checkFits(anchor);
    if (product(value.dims) === 0) return anchor;
    const { placement, trail } = this.#lowering;
    const { graph } = placement;
    const debug = trail.forTensor(name, value).child("anchor");
    let tensor = this.#lowering.tensorOf(value, each, value.home);
    if (kind === "SUM") {
      if (value.type === "bool")
        throw new PoplarError(
          "unsupported-type",
          `The anchor ${show(name)} is bool, which has no sum. Cast it, or return ALL its batches.`,
        );
      const total = placement.addVariable(value.home, value, debug);
      zero(graph, total, before, debug);
      mapInPlace(graph, expr.Add(expr._1, expr._2), [total, tensor], each.prog, debug);
      tensor = total;
    }
    const stream = graph.addDeviceToHostFIFO(`anchor/${name}`, tensor.elementType(), tensor.numElements());
    (isStacked || this.#batches === 1 ? each.prog : after).add(new Copy(tensor, stream, debug));
    return anchor;
  }
}

/** A folded weight, such as a dequantised one, saves work but takes room. Without the room, each run computes it. */
export function compileToFit(
  model: ModelGraph,
  inputs: ReadonlyMap<string, ModelTensor>,
  settings: Settings,
  provenance: Provenance,
): Compilation {
  let hasFolded = false;
  try {
    return new Compilation(model, inputs, settings, provenance, () => {
      hasFolded = true;
      return true;
    });
  } catch (error) {
    if (!hasFolded || (error as PoplarError).code !== "out-of-memory") throw error;
    return new Compilation(model, inputs, settings, provenance, () => false);
  }
}
