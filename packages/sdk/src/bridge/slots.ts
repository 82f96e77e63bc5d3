/** The objects that a program holds handles to. */
export class Slots {
  /** By the parity of the id: the program numbers the even slots, and the server the odd ones. */
  readonly #objects: [unknown[], unknown[]] = [[undefined], []];
  readonly #free: number[] = [];

  get(id: number): unknown {
    return this.#objects[id & 1][id >>> 1];
  }

  set(id: number, object: unknown): void {
    this.#objects[id & 1][id >>> 1] = object;
  }

  add(object: unknown): number {
    const id = this.#free.pop() ?? this.#objects[1].length * 2 + 1;
    this.set(id, object);
    return id;
  }

  /** Disposes of the object too, as its destructor would. */
  release(id: number): void {
    const object = this.get(id) as Partial<Disposable> | undefined;
    this.set(id, undefined);
    if (id & 1) this.#free.push(id);
    object?.[Symbol.dispose]?.();
  }
}
