import { getOrCreate } from "../base/memo.js";
import {
  type Callee,
  currentFunction,
  FunctionBuilder,
  instruction,
  type Operand,
  statement,
  trace,
  type Value,
} from "./builder.js";
import { type FunctionCode, type KernelCode, NARROW_LANES, type ValueType } from "./code.js";

type Values<P extends readonly ValueType[]> = { [K in keyof P]: Value<P[K]> };
type Operands<P extends readonly ValueType[]> = { [K in keyof P]: Operand<P[K]> };
type Result<R> = R extends ValueType ? Value<R> : undefined;

/** Calling it emits a call. A kernel holds the functions that its entry reaches, and no others. */
export interface KernelFunction<P extends readonly ValueType[], R extends ValueType | undefined> {
  (...args: Operands<P>): Result<R>;
  readonly callee: Callee;
}

function callable<P extends readonly ValueType[], R extends ValueType | undefined>(
  callee: Callee,
): KernelFunction<P, R> {
  const { params, result, body } = callee;
  const call = (...args: Operands<P>): Result<R> => {
    const fn = currentFunction();
    // No function takes wide vectors, so the body goes in line.
    if (body && fn.lanes > NARROW_LANES && params.every((type) => type === "v128"))
      return body(...(args as readonly Value[])) as Result<R>;
    const index = [fn.indexOf(callee)];
    return (
      result ? instruction("call", params, args, result, index) : statement("call", params, args, index)
    ) as Result<R>;
  };
  return Object.assign(call, { callee });
}

/** A function whose `body` is traced once for each kernel that uses it. */
export function defineFunction<const P extends readonly ValueType[], R extends ValueType | undefined>(
  name: string,
  params: P,
  result: R,
  body: (...params: Values<P>) => R extends ValueType ? Operand<R> : unknown,
): KernelFunction<P, R> {
  return callable({ name, params, result, body: body as unknown as Callee["body"] });
}

/** A function that the host supplies, as `env[name]`. */
export function importFunction<const P extends readonly ValueType[], R extends ValueType | undefined>(
  name: string,
  params: P,
  result: R,
): KernelFunction<P, R> {
  return callable({ name, params, result });
}

/** Traces `entry` and all that it calls, for a back end whose vectors have up to `widest` lanes. */
export function recordKernel(entry: { readonly callee: Callee }, widest: number): KernelCode {
  const indices = new Map([[entry.callee, 0]]);
  const indexOf = (callee: Callee): number => getOrCreate(indices, callee, () => indices.size);
  const functions: FunctionCode[] = [];
  for (const callee of indices.keys()) {
    const { name, params, result, body } = callee;
    const fn = new FunctionBuilder(params, widest, indexOf);
    if (body) trace(callee, fn);
    functions.push({ name, params, result, locals: fn.locals, code: body && fn.code });
  }
  return functions;
}
