import { deepStrictEqual } from "node:assert";
import {
  compileGraph,
  Engine,
  type EngineOptions,
  Executable,
  Graph,
  type HostData,
  type Profile,
  Sequence,
  Target,
  type Tensor,
  type Type,
  VariableMappingMethod,
} from "@emu/poplar";
import { range, toBytes, toValues } from "@emu/poplar/internal";
import { seededRandom } from "./random.js";

/** The tile counts that property tests cover. */
export const TILE_COUNTS = [1, 4, 1472] as const;

export interface Outcome {
  /** The elements of each tensor asked for: bigints for 64-bit types, and bits for quarter. */
  readonly outputs: number[][];
  readonly profile: Profile;
}

/** A graph and a program for one test. `run` holds every test to the sanitizer too. */
export class Harness {
  readonly graph: Graph;
  readonly prog = new Sequence();
  readonly #inputs = new Map<string, HostData>();
  #handles = 0;

  constructor(tiles: number | Target = 4) {
    this.graph = new Graph(
      typeof tiles === "number" ? Target.createIPUTarget(1, "ipu2", { tilesPerIPU: tiles }) : tiles,
    );
  }

  /** A linearly mapped tensor that the host writes before the run. */
  input(type: Type, shape: readonly number[], values: HostData): Tensor {
    return this.feed(this.graph.addVariable(type, shape, VariableMappingMethod.LINEAR, "input"), values);
  }

  /** Like `input`, but a shuffled, reversed and strided view of a variable that is cut over the tiles at random. */
  awkwardInput(type: Type, shape: readonly number[], values: HostData, seed: number): Tensor {
    const next = seededRandom(seed);
    const below = (limit: number): number => Math.floor(next() * limit);
    const order = range(shape.length)
      .map((axis) => ({ axis, key: next() }))
      .sort((a, b) => a.key - b.key)
      .map(({ axis }) => axis);
    const steps = order.map(() => (below(4) === 0 ? 2 : 1));
    let tensor = this.graph.addVariable(
      type,
      order.map((axis, i) => shape[axis] * steps[i]),
      "input",
    );
    const flat = tensor.flatten();
    for (let begin = 0, end = 0; begin < flat.numElements(); begin = end) {
      end = Math.min(flat.numElements(), begin + 1 + below(Math.min(4096, flat.numElements() / 2)));
      this.graph.setTileMapping(flat.slice(begin, end), below(this.graph.getTarget().getNumTiles()));
    }
    for (const [axis, step] of steps.entries())
      tensor = (below(4) === 0 ? tensor.reverse(axis) : tensor).subSample(step, axis);
    return this.feed(tensor.dimShuffle(shape.map((_, axis) => order.indexOf(axis))), values);
  }

  /** Has the host write `tensor` before the run, and returns it. */
  feed(tensor: Tensor, values: HostData): Tensor {
    const handle = `in ${this.#handles++}`;
    this.graph.createHostWrite(handle, tensor);
    this.#inputs.set(handle, values);
    return tensor;
  }

  /** Runs the program unchecked, and then checked from its saved executable. Both must give the same values and profile. */
  run(tensors: readonly Tensor[], options: EngineOptions = {}): Outcome {
    const handles = tensors.map((tensor) => {
      const handle = `out ${this.#handles++}`;
      this.graph.createHostRead(handle, tensor);
      return handle;
    });
    const executable = compileGraph(this.graph, this.prog, options);
    const saved = Executable.deserialize(executable.serialize(), { codelets: executable.parts.vertexTypes });
    const [unchecked, checked] = [false, true].map((check): Outcome => {
      const engine = new Engine(check ? saved : executable, { check });
      try {
        for (const [handle, values] of this.#inputs) engine.writeTensor(handle, values);
        engine.run();
        const read = (handle: string, type: Type): number[] =>
          toValues(type, toBytes(handle, type, engine.readTensor(handle))) as number[];
        return {
          outputs: handles.map((handle, i) => read(handle, tensors[i].elementType())),
          profile: engine.getProfile(),
        };
      } finally {
        engine.dispose();
      }
    });
    deepStrictEqual(
      checked.outputs,
      unchecked.outputs,
      "A checked run of the saved executable gave other values than an unchecked one",
    );
    deepStrictEqual(
      JSON.stringify(checked.profile),
      JSON.stringify(unchecked.profile),
      "A checked run of the saved executable gave another profile than an unchecked one",
    );
    return unchecked;
  }

  /** `run`, for one tensor's elements. */
  read(tensor: Tensor, options?: EngineOptions): number[] {
    return this.run([tensor], options).outputs[0];
  }
}
