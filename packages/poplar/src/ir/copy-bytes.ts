import { type I32, mutable, Value } from "./builder.js";
import { block, loop, when } from "./control.js";
import { memory } from "./memory.js";
import { i32 } from "./scalar.js";

/** From here up, `memory.copy` repays its call into the host. */
const BULK_BYTES = 1024;

const WIDTHS = [
  [16, "v128", "v128"],
  [8, "i64", "i64"],
  [4, "i32", "i32"],
  [2, "u16", "i16"],
  [1, "u8", "i8"],
] as const;

/** Copies between ranges that don't overlap, touching no byte outside them. */
export function copyBytes(to: I32, from: I32, count: number | I32): void {
  const bytes = count instanceof Value ? count : i32.const(count);
  block((done) => {
    for (const [width, load, store] of WIDTHS) {
      when(i32.ge_u(bytes, width), () => {
        const move = (at: I32): void =>
          memory.store(store, i32.add(to, at), memory.load(load, i32.add(from, at)) as never);
        // The last move ends where the range does, and may overlap the one before: there is no tail loop.
        const last = i32.sub(bytes, width);
        if (width === 16) {
          when(i32.ge_u(bytes, BULK_BYTES), () => {
            memory.copy(to, from, bytes);
            done();
          });
          const at = mutable(i32.const(0));
          loop((again) => {
            move(at);
            at.set(i32.add(at, width));
            again(i32.lt_u(at, last));
          });
        } else memory.store(store, to, memory.load(load, from) as never);
        move(last);
        done();
      });
    }
  });
}
