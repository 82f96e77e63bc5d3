/** A growing list of 32-bit integers, for tables that are too long for an object per row. */
export class IntList {
  /** The storage, of which the first `length` entries are in use. Growing replaces it. */
  data: Int32Array = new Int32Array(16);
  length = 0;

  /** Adds `count` entries, initially 0, and returns the index of the first. */
  extend(count: number): number {
    const first = this.length;
    this.length += count;
    if (this.length > this.data.length) this.#grow();
    return first;
  }

  push(value: number): number {
    const index = this.extend(1);
    this.data[index] = value;
    return index;
  }

  /** Adds a few entries, and returns the index of the first. */
  append(values: Int32Array): number {
    const first = this.extend(values.length);
    const { data } = this;
    for (let i = 0; i < values.length; i++) data[first + i] = values[i];
    return first;
  }

  /** A copy of the entries in use. */
  toArray(): Int32Array {
    return this.data.slice(0, this.length);
  }

  /** In large strides: each new buffer is slow to get, and pages that are never touched cost nothing. */
  #grow(): void {
    const grown = new Int32Array(Math.max(this.length, this.data.length * (this.length < 2 ** 22 ? 4 : 2)));
    grown.set(this.data);
    this.data = grown;
  }
}
