/** Collectives on the host's arrays, between instances. */
import { type HostArray, PoplarError } from "@emu/poplar";
import { ceilDiv, isHostData, show } from "@emu/poplar/internal";
import { getInstanceIndex } from "./context.js";
import { exchange, members } from "./group.js";

/** Any typed array. */
export type CollectiveArray = HostArray | Float64Array;

const NOTHING = new Uint8Array();

function bytesOf({ buffer, byteOffset, byteLength }: CollectiveArray): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

/** `bytes` as an array of the same class as `like`. */
function viewAs<T extends CollectiveArray>(like: T, bytes: Uint8Array): T {
  // A Buffer's constructor is deprecated, but not its `from`.
  if (globalThis.Buffer?.isBuffer(like))
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length) as unknown as T;
  const kind = like.constructor as new (buffer: ArrayBufferLike, offset: number, length: number) => T;
  return new kind(bytes.buffer, bytes.byteOffset, bytes.length / like.BYTES_PER_ELEMENT);
}

/** Checks `data`, and names the call, on which the instances must agree. */
function describe(api: string, data: CollectiveArray): string {
  if (!isHostData(data) || !data.BYTES_PER_ELEMENT)
    throw new PoplarError("invalid-argument", `${api} takes a typed array, not ${show(data)}.`);
  return `popdist.${api} of ${data[Symbol.toStringTag]}(${data.length})`;
}

/** Waits until every instance has called it. */
export function synchronize(): void {
  exchange("popdist.synchronize", () => NOTHING);
}

/** Overwrites `data` with the instance `root`'s, and returns `data`. */
export function broadcast<T extends CollectiveArray>(data: T, root = 0): T {
  const what = describe("broadcast", data);
  const position = members().indexOf(root);
  if (position < 0)
    throw new PoplarError(
      "invalid-argument",
      `broadcast: the root must be one of the instances ${show(members())}, but is ${show(root)}.`,
    );
  const bytes = bytesOf(data);
  const isRoot = root === getInstanceIndex();
  const heard = exchange(`${what} from instance ${root}`, () => (isRoot ? bytes : NOTHING));
  if (!isRoot) bytes.set(heard[position]);
  return data;
}

/** Every instance's `data`, end to end, in a new array. */
export function allGather<T extends CollectiveArray>(data: T): T {
  const heard = exchange(describe("allGather", data), () => bytesOf(data));
  const all = new Uint8Array(heard.length * data.byteLength);
  for (const [i, bytes] of heard.entries()) all.set(bytes, i * data.byteLength);
  return viewAs(data, all);
}

/** Overwrites `data` with the sum of every instance's, added in their order and in the array's type, and returns `data`. */
export function allReduceSum<T extends CollectiveArray>(data: T): T {
  const what = describe("allReduceSum", data);
  const bytes = bytesOf(data);
  // Each instance sums a share, so the traffic does not grow with their number.
  const share = ceilDiv(data.length, members().length) * data.BYTES_PER_ELEMENT;
  const shareOf = (position: number): Uint8Array => bytes.subarray(position * share, (position + 1) * share);
  const [first, ...others] = exchange(what, (_, position) => shareOf(position));
  // Bigints add as numbers do.
  const sum = viewAs(data, first) as Float64Array;
  for (const other of others) {
    const terms = viewAs(data, other) as Float64Array;
    for (let i = 0; i < sum.length; i++) sum[i] += terms[i];
  }
  for (const [position, summed] of exchange(what, () => first).entries()) shareOf(position).set(summed);
  return data;
}
