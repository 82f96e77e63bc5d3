/** The programs that a session has compiled, and what makes them stale. */

import { PoplarError } from "@emu/poplar";
import { readEngineOptions } from "@emu/poplar/internal";
import { type Literal, sameBytes } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import type { Compilation } from "./compilation.js";
import type { ModelCompiler } from "./compile.js";
import type { Settings } from "./settings.js";

/** Each compilation that is kept holds the weights in its own tile memory. */
const MAX_COMPILATIONS = 4;
/** From the seed of one program to the next: far from the seeds that users count through. */
const SEED_STRIDE = 0x9e3779b9;

export class Compilations {
  /** The one that was used last comes first. */
  #kept: Compilation[] = [];
  /** The seed as it was given, and that of the next program. */
  #givenSeed: bigint | undefined;
  #nextSeed: number | undefined;

  constructor(
    /** One; and a second where the model imports a domain twice, and may be meant as onnxruntime reads it. */
    private compilers: readonly ModelCompiler[],
    private readonly settings: Settings,
  ) {}

  get compiler(): ModelCompiler {
    this.#checkOpen();
    return this.compilers[0];
  }

  /** The compilation that was made or run last. */
  get latest(): Compilation | undefined {
    return this.#kept[0];
  }

  get seed(): bigint {
    return this.#givenSeed ?? BigInt(readEngineOptions(this.settings.engineOptions)["prng.seed"]);
  }

  /** Compiles only if no program that is kept suits the feeds. */
  forFeeds(feeds: ReadonlyMap<string, Literal>): Compilation {
    const found = this.#kept.find((each) => each.matches(feeds));
    return found ? this.#use(found) : this.add(feeds);
  }

  add(inputs: ReadonlyMap<string, ModelTensor>): Compilation {
    this.#checkOpen();
    this.#keepOnly(MAX_COMPILATIONS - 1);
    const seed = this.#nextSeed ?? Number(this.seed);
    const compilation = this.#compileAnyReading(inputs, seed);
    // Each program has its own generators. With one seed, a decoder whose shapes grow would draw alike for every token.
    this.#nextSeed = (seed + SEED_STRIDE) % Number.MAX_SAFE_INTEGER;
    return this.#use(compilation);
  }

  /** `draws` says whether an operator may draw random numbers. */
  setSeed(seed: bigint, draws: boolean): void {
    this.#givenSeed = seed;
    this.#nextSeed = Number(BigInt.asUintN(53, seed ^ (seed >> 53n)));
    if (readEngineOptions(this.settings.engineOptions)["prng.enableStochasticRounding"] || draws)
      this.#keepOnly(0);
  }

  setInitializers(values: ReadonlyMap<string, Literal>): void {
    const own = this.compiler.initializers;
    const changed = new Map(
      [...values].filter(([name, { bytes }]) => !sameBytes(bytes, (own.get(name) as Literal).bytes)),
    );
    if (changed.size > 0)
      this.compilers = this.compilers.map((compiler) => compiler.withInitializers(changed));
    // Engines that exchange count their runs together, so all start afresh if any may.
    const { local, total } = this.settings.replication;
    if (changed.size > 0 || total > local) this.#keepOnly(0);
  }

  dispose(): void {
    this.#keepOnly(0);
    this.compilers = [];
  }

  #checkOpen(): void {
    if (this.compilers.length === 0)
      throw new PoplarError("disposed", "The session is disposed. Make a new one.");
  }

  #keepOnly(count: number): void {
    for (const { engine } of this.#kept.splice(count)) engine.dispose();
  }

  #use(compilation: Compilation): Compilation {
    this.#kept = [compilation, ...this.#kept.filter((other) => other !== compilation)];
    return compilation;
  }

  /** The first reading of the model that compiles is kept for good. */
  #compileAnyReading(inputs: ReadonlyMap<string, ModelTensor>, seed: number): Compilation {
    let failure: PoplarError | undefined;
    for (const compiler of this.compilers) {
      try {
        const compilation = compiler.compile(inputs, seed);
        if (failure)
          this.settings.warn(
            `The model's last imports count after all, since it fails at the highest: ${failure.message}`,
          );
        this.compilers = [compiler];
        return compilation;
      } catch (error) {
        if (!(error instanceof PoplarError) || error.code === "needs-feed") throw error;
        failure ??= error;
      }
    }
    throw failure;
  }
}
