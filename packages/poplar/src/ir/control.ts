import { currentFunction, type I32, mutable, type Operand, statement, Value } from "./builder.js";
import { i32 } from "./scalar.js";

/** Emits a jump to a block's end or a loop's start: always, or if `condition` is not 0. */
export type Jump = (condition?: I32) => void;

function structure(
  op: "block" | "loop" | "if",
  conditions: readonly I32[],
  body: (jump: Jump) => void,
): void {
  const fn = currentFunction();
  statement(
    op,
    conditions.map(({ type }) => type),
    conditions,
  );
  const depth = ++fn.depth;
  body((condition) => {
    const label = [fn.depth - depth];
    if (condition) statement("br_if", ["i32"], [condition], label);
    else statement("br", [], [], label);
  });
  fn.depth--;
  statement("end");
}

/** Runs `body` once; `exit` leaves it early. */
export function block(body: (exit: Jump) => void): void {
  structure("block", [], body);
}

/** Runs `body` once, and again each time that it takes `again`. */
export function loop(body: (again: Jump) => void): void {
  structure("loop", [], body);
}

export function when(condition: I32, then: () => void, otherwise?: () => void): void {
  structure("if", [condition], () => {
    then();
    if (!otherwise) return;
    statement("else");
    otherwise();
  });
}

/** `while (condition()) body()`. The test is emitted twice, so that each turn takes one branch. */
export function whileLoop(condition: () => I32, body: () => void): void {
  when(condition(), () =>
    loop((again) => {
      body();
      again(condition());
    }),
  );
}

/** `for (i = begin; i < end; i += step) body(i)`, comparing as signed. */
export function forRange(
  begin: Operand<"i32">,
  end: Operand<"i32">,
  step: Operand<"i32">,
  body: (i: I32) => void,
): void {
  const i = mutable(begin instanceof Value ? begin : i32.const(begin));
  whileLoop(
    () => i32.lt_s(i, end),
    () => {
      body(i);
      i.set(i32.add(i, step));
    },
  );
}
