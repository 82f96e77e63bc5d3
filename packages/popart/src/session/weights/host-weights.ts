/** PopART keeps the weights twice: the host's copy is read and written, and only two calls carry it to the tiles and back. */
import type { Literal } from "../../tensors/literal.js";

/** The weights that a run uses. */
export interface DeviceWeights {
  ids(): Iterable<string>;
  /** A value that no run will overwrite. */
  get(id: string): Literal;
  set(values: ReadonlyMap<string, Literal>): void;
}

export class HostWeights {
  /** The host's copy, while the tiles' may differ. */
  #held: Map<string, Literal> | undefined;
  #wasLoaded = false;

  /** Unless `isSeparate`, there is only the one copy. */
  constructor(
    private readonly device: DeviceWeights,
    private readonly isSeparate: boolean,
  ) {}

  readonly get = (id: string): Literal => this.#held?.get(id) ?? this.device.get(id);

  set(values: ReadonlyMap<string, Literal>): void {
    if (!this.isSeparate) this.device.set(values);
    else this.#held = new Map([...(this.#held ?? this.#snapshot()), ...values]);
  }

  /** Runs `change`, which knows only the device's copy, on the host's. */
  change(change: () => void): void {
    const onDevice = this.isSeparate && this.#snapshot();
    if (this.#held) this.device.set(this.#held);
    try {
      change();
    } finally {
      if (onDevice) {
        this.#held = this.#snapshot();
        this.device.set(onDevice);
      }
    }
  }

  toDevice(): void {
    if (this.#held) this.device.set(this.#held);
    this.#held = undefined;
    this.#wasLoaded = true;
  }

  fromDevice(): void {
    if (this.#wasLoaded) this.#held = undefined;
  }

  /** A first run needs no `weightsFromHost`. */
  beforeRun(): void {
    if (!this.#wasLoaded) this.toDevice();
    if (this.isSeparate) this.#held ??= this.#snapshot();
  }

  #snapshot(): Map<string, Literal> {
    return new Map(Array.from(this.device.ids(), (id) => [id, this.device.get(id)]));
  }
}
