/** An IPU holds one engine at a time. Here each engine keeps its own memory, so one that was displaced gets a warning. */
import type { WarningCallback } from "../base/warnings.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import type { Device } from "../target/device.js";

/** One engine's time on a device. It refers to no engine, so a device keeps none alive. */
interface Stay {
  hasEnded: boolean;
}

const stays = new WeakMap<Device["tiles"], Stay>();

function keepsVariables({ plan, allocation }: CompiledGraph): boolean {
  return plan.variables.some(({ isConstant }, i) => !isConstant && allocation.liveness.alwaysLive[i]);
}

export class Tenancy {
  #stay: Stay | undefined;
  #hasChanged = false;

  constructor(
    private readonly compiled: CompiledGraph,
    private readonly warn: WarningCallback,
  ) {}

  moveTo({ tiles }: Device): void {
    this.check();
    const current = stays.get(tiles);
    if (current && current === this.#stay) return;
    if (current) current.hasEnded = true;
    this.#stay = { hasEnded: false };
    stays.set(tiles, this.#stay);
  }

  /** Call it before the engine's variables change. */
  change(): void {
    this.check();
    this.#hasChanged = true;
  }

  /** Call it before the engine's variables are read. */
  check(): void {
    if (!this.#stay?.hasEnded) return;
    this.#stay = undefined;
    if (this.#hasChanged && keepsVariables(this.compiled))
      this.warn(
        "Another engine was loaded on this engine's device, and displaced it. The variables keep their values here, but an IPU would have lost them. " +
          "Read what you need before the other engine loads and write it again afterwards, or give one engine both programs.",
      );
  }
}
