// Holds the host's collectives to what one process works out for all, and prints "ok".
import { deepStrictEqual, throws } from "node:assert";
import * as popdist from "@emu/popdist";

popdist.init();
const [own, count] = [popdist.getInstanceIndex(), popdist.getNumInstances()];
const everyone = Array.from({ length: count }, (_, i) => i);

// Some lie on each side of what fits an exchange's first message.
for (const Kind of [Float32Array, Float64Array, Int8Array, Uint32Array, BigInt64Array])
  for (const length of [0, 1, 2, 7, 960, 975, 990, 3900, 3990, 50_001]) {
    const sample = (instance, i) => Math.sin(instance * 7.3 + i) * 10 ** ((instance + i) % 9);
    const convert = Kind === BigInt64Array ? (value) => BigInt(Math.round(value)) : Number;
    const all = everyone.map((instance) =>
      Kind.from({ length: length + 1 }, (_, i) => convert(sample(instance, i))),
    );
    const dataOf = (instance) => all[instance].slice().subarray(1);
    const root = length % count;
    deepStrictEqual(popdist.broadcast(dataOf(own), root), dataOf(root));
    deepStrictEqual(popdist.allGather(dataOf(own)), Kind.from(everyone.flatMap((i) => [...dataOf(i)])));
    const sum = everyone.map(dataOf).reduce((total, terms) => total.map((value, i) => value + terms[i]));
    deepStrictEqual(popdist.allReduceSum(dataOf(own)), sum);
  }

const ends = await popdist.executeOnInstances(
  [count - 1, 0],
  async (factor) => {
    await null;
    popdist.synchronize();
    return [...popdist.allGather(Int32Array.of(own * factor))];
  },
  10,
);
deepStrictEqual(ends, own === 0 || own === count - 1 ? [0, 10 * (count - 1)] : undefined);

// Every instance hears of a mismatch, which leaves nothing behind for the next collective.
throws(() => popdist.allGather(new Float32Array(own === 1 ? 9000 : 5000)), {
  code: "collective-mismatch",
  message:
    /Instance 0 is at popdist.allGather of Float32Array\(5000\) \(.*host-collectives.mjs:\d+\), but instance 1 is at .*\(9000\)/,
});
deepStrictEqual([...popdist.allGather(Int32Array.of(own))], everyone);
console.log("ok");
