/** Turns the protocol's values into JavaScript's, and back. */
import type { Channel } from "./channel.js";
import { Address, Cell, type Peer } from "./peer.js";
import { Tag } from "./protocol.js";
import type { Slots } from "./slots.js";

/** How a language's values differ from the libraries'. */
export interface Conversions {
  /** The libraries' form of a value of the named type. */
  revive(type: string, value: unknown): unknown;
  /** The plain data that an object crosses as, or else the object, which then gets a handle. */
  flatten(object: object): unknown;
}

/** Fills the slot of a deferred call that failed, and is thrown at any use of that slot. */
export class Failure {
  constructor(
    readonly exception: string,
    readonly message: string,
  ) {}
}

export class Decoder {
  readonly strings: string[] = [];
  /** The arguments of the last list that are to go back with the result. */
  inOut: unknown[] | undefined;

  constructor(
    private readonly channel: Channel,
    private readonly slots: Slots,
    private readonly peer: Peer,
    private readonly conversions: Conversions,
  ) {}

  value(): unknown {
    const { channel } = this;
    const tag = channel.bytes[channel.at++];
    switch (tag) {
      case Tag.Handle: {
        const object = this.slots.get(channel.word());
        if (object instanceof Failure) throw object;
        return object;
      }
      case Tag.Integer:
        return channel.word();
      case Tag.KnownString:
        return this.strings[channel.word()];
      case Tag.List: {
        const list: unknown[] = [];
        for (let left = channel.word(); left > 0; left--) list.push(this.value());
        return list;
      }
      case Tag.Record: {
        const record: Record<string, unknown> = {};
        for (let left = channel.word(); left > 0; left--) {
          const key = this.value() as string;
          const value = this.value();
          // Assigning this one key would set the prototype.
          if (key === "__proto__") Object.defineProperty(record, key, { value, enumerable: true });
          else record[key] = value;
        }
        return record;
      }
      case Tag.Named:
        return this.conversions.revive(this.value() as string, this.value());
      case Tag.Undefined:
        return undefined;
      case Tag.Null:
        return null;
      case Tag.False:
      case Tag.True:
        return tag === Tag.True;
      case Tag.Double:
        return channel.view.getFloat64(this.#skip(8), true);
      case Tag.Signed:
        return channel.view.getBigInt64(this.#skip(8), true);
      case Tag.Unsigned:
        return this.#unsigned();
      case Tag.String:
        return channel.bytes.toString("utf8", this.#skip(channel.word()), channel.at);
      case Tag.Bytes:
        return new Uint8Array(channel.bytes.subarray(this.#skip(channel.word()), channel.at));
      case Tag.Address:
        return new Address(this.peer, this.#unsigned());
      case Tag.Callback: {
        const [invoker, target] = [this.#unsigned(), this.#unsigned()];
        return (...args: unknown[]) => this.peer.callBack(invoker, target, args);
      }
      case Tag.InOut: {
        const value = this.value();
        this.inOut = [...(this.inOut ?? []), value];
        return value;
      }
      default:
        throw new TypeError(`There is no kind of value ${tag}.`);
    }
  }

  /** Moves past `length` bytes, and returns where they start. */
  #skip(length: number): number {
    this.channel.at += length;
    return this.channel.at - length;
  }

  #unsigned(): bigint {
    return this.channel.view.getBigUint64(this.#skip(8), true);
  }
}

class Encoder {
  #bytes = Buffer.allocUnsafe(256);
  #length = 4;

  constructor(
    private readonly slots: Slots,
    private readonly conversions: Conversions,
  ) {}

  message(kind: number, contents: readonly unknown[]): Uint8Array {
    this.#tag(kind);
    this.#value(contents);
    this.#bytes.writeUInt32LE(this.#length - 4);
    return this.#bytes.subarray(0, this.#length);
  }

  #value(value: unknown): void {
    if (value === undefined) this.#tag(Tag.Undefined);
    else if (value === null) this.#tag(Tag.Null);
    else if (typeof value === "boolean") this.#tag(value ? Tag.True : Tag.False);
    else if (typeof value === "number") this.#tag(Tag.Double, 8).writeDoubleLE(value);
    else if (typeof value === "bigint")
      this.#tag(value < 0n ? Tag.Signed : Tag.Unsigned, 8).writeBigUInt64LE(BigInt.asUintN(64, value));
    else if (typeof value === "string") this.#counted(Tag.String, Buffer.from(value));
    else if (value instanceof Uint8Array) this.#counted(Tag.Bytes, value);
    else if (value instanceof Cell) this.#value(value.value);
    else if (Array.isArray(value)) {
      this.#tag(Tag.List, 4).writeUInt32LE(value.length);
      for (const item of value) this.#value(item);
    } else if (Object.getPrototypeOf(value) === Object.prototype) {
      const entries = Object.entries(value);
      this.#tag(Tag.Record, 4).writeUInt32LE(entries.length);
      for (const item of entries.flat()) this.#value(item);
    } else {
      const plain = this.conversions.flatten(value);
      if (plain === value) this.#tag(Tag.Handle, 4).writeUInt32LE(this.slots.add(value));
      else this.#value(plain);
    }
  }

  #counted(tag: number, bytes: Uint8Array): void {
    const room = this.#tag(tag, 4 + bytes.length);
    room.set(bytes, room.writeUInt32LE(bytes.length));
  }

  /** Writes a tag, and returns the room for the `length` bytes after the tag. */
  #tag(tag: number, length = 0): Buffer {
    const end = this.#length + 1 + length;
    if (end > this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes], Math.max(end, 2 * this.#length));
    this.#bytes[this.#length] = tag;
    this.#length = end;
    return this.#bytes.subarray(end - length, end);
  }
}

/** The bytes of one of the server's messages. Each object in `contents` gets a slot. */
export function encodeMessage(
  kind: number,
  contents: readonly unknown[],
  slots: Slots,
  conversions: Conversions,
): Uint8Array {
  return new Encoder(slots, conversions).message(kind, contents);
}
