// Instance 1 ends in the way that the argument names, while the others go from one collective to the next.
import { allReduceSum, getInstanceIndex, init, synchronize } from "@emu/popdist";

const way = getInstanceIndex() === 1 ? process.argv[2] : "never";
if (way === "unjoined") process.exit(0);
if (way === "unjoined-late") await new Promise(() => setTimeout(() => process.exit(0), 1500));
init();
synchronize();
console.log(process.pid);
if (way === "throw") throw new Error("a fault of the program's");
if (way === "reject") Promise.reject(new Error("a fault of the program's"));
if (way === "exit") process.exit(7);
if (way === "never") {
  // A listener cannot run in a collective, so only SIGKILL will do.
  process.on("SIGTERM", () => {});
  for (const data = new Float32Array(2 ** 20); ; ) allReduceSum(data);
}
