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
  /** The elements of each tensor asked for, after the last run: bigints for 64-bit types, and bits for quarter. */
  readonly outputs: number[][];
  readonly profile: Profile;
  readonly warnings: readonly string[];
  /** How many operations have a whole form. */
  readonly wholeForms: number;
}

/** An engine's options, and whether it is made from the saved executable. */
export type Way = EngineOptions & { readonly isSaved?: boolean };

/** The unchecked ways to run on a backend. With `"native"`, each new kernel takes a run of the C compiler. */
export function waysOn(backend: "wasm" | "native"): Way[] {
  const ways = [1, 2].map((threads) => ({ backend, threads }));
  return backend === "wasm" ? [...ways, { isSaved: true }] : ways;
}

interface Read {
  readonly handle: string;
  readonly type: Type;
}

interface Observed extends Pick<Outcome, "profile" | "warnings"> {
  readonly runs: number[][][];
}

/** A graph and a program for one test. `run` holds every test to the sanitizer too. */
export class Harness {
  readonly graph: Graph;
  readonly prog = new Sequence();
  readonly #inputs = new Map<string, HostData[]>();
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

  /** Has the host write `tensor` before the run, and returns it. Each of `later` is written before one more run. */
  feed(tensor: Tensor, values: HostData, ...later: HostData[]): Tensor {
    const handle = `in ${this.#handles++}`;
    this.graph.createHostWrite(handle, tensor);
    this.#inputs.set(handle, [values, ...later]);
    return tensor;
  }

  /**
   * Runs the program unchecked, then checked from its saved executable, and then in each of `ways`. All must give the
   * same values, warnings and profile.
   */
  run(tensors: readonly Tensor[], options: EngineOptions = {}, ways: readonly Way[] = []): Outcome {
    const reads = tensors.map((tensor): Read => {
      const handle = `out ${this.#handles++}`;
      this.graph.createHostRead(handle, tensor);
      return { handle, type: tensor.elementType() };
    });
    const executable = compileGraph(this.graph, this.prog, options);
    const saved = Executable.deserialize(executable.serialize(), { codelets: executable.parts.vertexTypes });
    const unchecked = this.#observe(executable, { check: false }, reads);
    for (const way of [{ isSaved: true, check: true }, ...ways]) {
      const { isSaved, ...own } = way;
      const other = this.#observe(isSaved ? saved : executable, own, reads);
      const differs = (what: string): string =>
        `A run with ${JSON.stringify(way)} gave other ${what} than an unchecked one`;
      deepStrictEqual(other.runs, unchecked.runs, differs("values"));
      deepStrictEqual(other.warnings, unchecked.warnings, differs("warnings"));
      deepStrictEqual(JSON.stringify(other.profile), JSON.stringify(unchecked.profile), differs("figures"));
    }
    const { runs, profile, warnings } = unchecked;
    return {
      outputs: runs[runs.length - 1],
      profile,
      warnings,
      wholeForms: executable.parts.wholes.forms.length,
    };
  }

  /** `run`, for one tensor's elements. */
  read(tensor: Tensor, options?: EngineOptions): number[] {
    return this.run([tensor], options).outputs[0];
  }

  #observe(executable: Executable, options: EngineOptions, reads: readonly Read[]): Observed {
    const warnings: string[] = [];
    const engine = new Engine(executable, { ...options, onWarning: (message) => warnings.push(message) });
    try {
      const count = Math.max(1, ...Array.from(this.#inputs.values(), ({ length }) => length));
      const runs = range(count).map((run) => {
        for (const [handle, values] of this.#inputs) if (values[run]) engine.writeTensor(handle, values[run]);
        engine.run();
        return reads.map(
          ({ handle, type }) => toValues(type, toBytes(handle, type, engine.readTensor(handle))) as number[],
        );
      });
      return { runs, warnings, profile: engine.getProfile() };
    } finally {
      engine.dispose();
    }
  }
}
