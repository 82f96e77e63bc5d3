/** The edges that TypeScript vertices get. */
import { SUSPECTS } from "../kernel/suspects.js";
import type { ImageRuntime } from "../runtime/image-runtime.js";
import { HALF_MAX, halfToNumber, numberToHalf } from "../target/half.js";
import { type HostValue, storageOf } from "../target/host-data.js";
import { BOOL, HALF, type Type } from "../target/type.js";
import type { Edge } from "../vertex/define-vertex.js";
import type { ScriptObserver } from "./observer.js";

export type Element = number | bigint;

/** Elements behind an edge that cannot be a plain typed array. */
export interface ElementAccess {
  readonly length: number;
  get(index: number): Element | undefined;
  set(index: number, value: Element): void;
  subarray(begin?: number, end?: number): Edge<Element>;
}

function* elements(access: ElementAccess): Generator<Element | undefined> {
  for (let i = 0; i < access.length; i++) yield access.get(i);
}

const ACCESS_KEY = Symbol("access");

const HANDLER: ProxyHandler<ElementAccess> = {
  get(access, key) {
    if (key === "length") return access.length;
    if (key === ACCESS_KEY) return access;
    if (typeof key === "symbol") return key === Symbol.iterator ? () => elements(access) : undefined;
    const index = Number(key);
    if (!Number.isNaN(index) || key === "NaN" || key === "undefined") return access.get(index);
    return key === "subarray" ? (begin?: number, end?: number) => access.subarray(begin, end) : undefined;
  },
  set(access, key, value) {
    if (typeof key === "string") access.set(Number(key), value);
    return true;
  },
};

/** An edge whose indexing calls `access`. */
export function proxyEdge(access: ElementAccess): Edge<Element> {
  return new Proxy(access, HANDLER) as unknown as Edge<Element>;
}

/** What `proxyEdge` made `value` from, if it did. */
export function accessBehind(value: unknown): ElementAccess | undefined {
  return (value as { [ACCESS_KEY]?: ElementAccess } | null)?.[ACCESS_KEY];
}

function convertingEdge(
  raw: Edge<number>,
  decode: (bits: number) => number,
  encode: (value: number) => number,
): Edge<Element> {
  return proxyEdge({
    length: raw.length,
    get: (index) => (raw[index] === undefined ? undefined : decode(raw[index])),
    set(index, value) {
      raw[index] = encode(value as number);
    },
    subarray: (begin, end) => convertingEdge(raw.subarray(begin, end), decode, encode),
  });
}

/** An edge of one element, outside tile memory, that holds `value` as `type` would. */
export function edgeOfValue(type: Type, value: HostValue): Edge<Element> {
  if (type === HALF) return Float32Array.of(halfToNumber(numberToHalf(Number(value))));
  const raw = new (storageOf(type))(1);
  raw[0] = type.size === 8 ? BigInt(value) : Number(type === BOOL ? Boolean(value) : value);
  return raw as Edge<Element>;
}

/** The vertex that an edge is for. */
export interface EdgeOwner {
  readonly runtime: ImageRuntime;
  readonly observer: ScriptObserver | undefined;
  readonly tile: number;
}

/** `length` elements of `type` at `address`. */
export function makeEdge(
  { runtime, observer, tile }: EdgeOwner,
  type: Type,
  address: number,
  length: number,
): Edge<Element> {
  const raw = new (storageOf(type))(runtime.bytes.buffer, address, length);
  if (type === BOOL) return convertingEdge(raw as Uint8Array, Number, (value) => (value ? 1 : 0));
  if (type !== HALF) return raw as Edge<Element>;
  const { halfOverflow, stochasticRounding } = runtime.rounding;
  return convertingEdge(raw as Uint16Array, halfToNumber, (element) => {
    const value = Number(element);
    const noise = stochasticRounding ? runtime.random(tile) : undefined;
    if (
      Math.abs(value) > HALF_MAX &&
      !Number.isFinite(halfToNumber(numberToHalf(value, "infinity", noise)))
    ) {
      observer?.halfOverflow(value);
      if (Number.isFinite(value)) runtime.bytes[SUSPECTS.halfOverflow] = 1;
    }
    return numberToHalf(value, halfOverflow, noise);
  });
}
