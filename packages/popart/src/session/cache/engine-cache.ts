/** One model's compiled programs on disk: what tells them apart, and what a session needs beside each executable. */

import { Executable, PoplarError } from "@emu/poplar";
import { buildOf, digestOf, type EntryContext, RELEASE, type readEngineOptions } from "@emu/poplar/internal";
import { contentsOf } from "../../ir/contents.js";
import type { Anchor } from "../io/anchors.js";
import type { Signature } from "../io/feeds.js";
import type { CacheFolder } from "./cache-folder.js";
import { modelValues } from "./model-values.js";

const LIBRARIES = ["poplar", "poputil", "popops", "poplin", "gcl", "poprand", "popnn", "popart"];

type EngineSettings = ReturnType<typeof readEngineOptions>;

export interface CompiledModel {
  readonly executable: Executable;
  readonly anchors: readonly Anchor[];
  /** What compiling warned of. */
  readonly warnings: readonly string[];
}

type Notes = Omit<CompiledModel, "executable">;

export class EngineCache {
  readonly #digest: string;
  readonly #known: EntryContext["known"];

  /** `identity` is the model and its options. Its large constants are not hashed, so it must hold their fingerprint. */
  constructor(
    private readonly folder: CacheFolder,
    identity: unknown,
  ) {
    const builds = LIBRARIES.map((name) => buildOf(`@emu/${name}`));
    const { text, constants } = contentsOf([RELEASE, builds, identity]);
    this.#digest = digestOf(text);
    this.#known = modelValues(constants);
  }

  /** What `load` makes of the entry. One that is missing or damaged gives nothing: compiling again mends both. */
  open<T>(signature: Signature, settings: EngineSettings, load: (model: CompiledModel) => T): T | undefined {
    const context = this.#contextOf(signature, settings);
    return this.folder.read(context.key, (file) => {
      let entry: ReturnType<typeof Executable.fromCacheEntry> | undefined;
      try {
        entry = Executable.fromCacheEntry(file, context);
        return load({ ...(entry.notes as Notes), executable: entry.executable });
      } catch (error) {
        // The weights are read as the engine loads them, so damage can show that late.
        if (!entry || (error instanceof PoplarError && error.code === "invalid-executable")) return undefined;
        throw error;
      }
    });
  }

  save(signature: Signature, settings: EngineSettings, { executable, ...notes }: CompiledModel): void {
    const context = this.#contextOf(signature, settings);
    this.folder.write(context.key, () => executable.toCacheEntry(context, notes));
  }

  #contextOf(signature: Signature, settings: EngineSettings): EntryContext {
    const variant = {
      isChecked: settings.check,
      stochasticRounding: settings["prng.enableStochasticRounding"],
    };
    const options = [variant, settings.halfOverflow, settings["debug.allowOutOfMemory"]];
    const { text, constants } = contentsOf([this.#digest, signature, options]);
    return { key: digestOf(text, ...constants), variant, known: this.#known };
  }
}
