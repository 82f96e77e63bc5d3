import {
  type Callee,
  currentFunction,
  type FunctionBuilder,
  type Operand,
  trace,
  type Value,
} from "./builder.js";
import {
  encodeList,
  encodeName,
  memoryLimits,
  TYPE_CODES,
  unsignedLeb,
  type ValueType,
  withLength,
} from "./encoding.js";

type Values<P extends readonly ValueType[]> = { [K in keyof P]: Value<P[K]> };
type Operands<P extends readonly ValueType[]> = { [K in keyof P]: Operand<P[K]> };
type Result<R> = R extends ValueType ? Value<R> : undefined;

/** Calling it emits a call. A module holds the functions that its exports reach, and no others. */
export interface WasmFunction<P extends readonly ValueType[], R extends ValueType | undefined> {
  (...args: Operands<P>): Result<R>;
  readonly callee: Callee;
}

function callable<P extends readonly ValueType[], R extends ValueType | undefined>(
  callee: Callee,
): WasmFunction<P, R> {
  const call = (...args: Operands<P>): Result<R> => {
    const fn = currentFunction();
    for (const [i, type] of callee.params.entries()) fn.push(type, args[i]);
    fn.calls.push({ at: fn.code.length + 1, callee });
    fn.emit([0x10, 0, 0]);
    return (callee.result && fn.pop(callee.result)) as Result<R>;
  };
  return Object.assign(call, { callee });
}

/** A function whose `body` is traced once for each module that uses it. */
export function defineFunction<const P extends readonly ValueType[], R extends ValueType | undefined>(
  name: string,
  params: P,
  result: R,
  body: (...params: Values<P>) => R extends ValueType ? Operand<R> : unknown,
): WasmFunction<P, R> {
  return callable({ name, params, result, body: body as unknown as Callee["body"] });
}

/** A function that the host supplies, as `env[name]`. */
export function importFunction<const P extends readonly ValueType[], R extends ValueType | undefined>(
  name: string,
  params: P,
  result: R,
): WasmFunction<P, R> {
  return callable({ name, params, result });
}

function encodeSignature({ params, result }: Callee): number[] {
  return [
    0x60,
    ...withLength(params.map((type) => TYPE_CODES[type])),
    ...withLength(result ? [TYPE_CODES[result]] : []),
  ];
}

function encodeBody(fn: FunctionBuilder, indices: ReadonlyMap<Callee, number>): number[] {
  for (const { at, callee } of fn.calls) {
    const index = indices.get(callee) as number;
    fn.code[at] = (index & 0x7f) | 0x80;
    fn.code[at + 1] = index >> 7;
  }
  const locals = unsignedLeb(fn.locals.length).concat(fn.encodeLocals().flat());
  return withLength(locals.concat(fn.code, [0x0b]));
}

function section(id: number, content: number[]): number[] {
  return [id].concat(withLength(content));
}

/** The binary of a module that exports `exports` and imports an unshared memory as `env.memory`. */
export function assemble(exports: Readonly<Record<string, { callee: Callee }>>): Uint8Array<ArrayBuffer> {
  const reached = new Set(Object.values(exports).map(({ callee }) => callee));
  const bodies: FunctionBuilder[] = [];
  for (const callee of reached) {
    if (!callee.body) continue;
    const fn = trace(callee);
    bodies.push(fn);
    for (const call of fn.calls) reached.add(call.callee);
  }
  const imports = [...reached].filter((callee) => !callee.body);
  const all = [...imports, ...bodies.map((fn) => fn.callee)];
  const indices = new Map(all.map((callee, index) => [callee, index]));
  const indexOf = (callee: Callee): number[] => unsignedLeb(indices.get(callee) as number);

  const env = encodeName("env");
  const memory = [...env, ...encodeName("memory"), 2, ...memoryLimits(false)];
  const names = encodeList(
    all.map((callee) => [...indexOf(callee), ...encodeName(callee.name.slice(0, 200))]),
  );
  return Uint8Array.from(
    [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0].concat(
      section(1, encodeList(all.map(encodeSignature))),
      section(
        2,
        encodeList([
          memory,
          ...imports.map((callee) => [...env, ...encodeName(callee.name), 0, ...indexOf(callee)]),
        ]),
      ),
      section(3, encodeList(bodies.map((fn) => indexOf(fn.callee)))),
      section(
        7,
        encodeList(
          Object.entries(exports).map(([name, { callee }]) => [...encodeName(name), 0, ...indexOf(callee)]),
        ),
      ),
      section(10, encodeList(bodies.map((fn) => encodeBody(fn, indices)))),
      // Names make the kernels readable in a CPU profile.
      section(0, encodeName("name").concat(section(1, names))),
    ),
  );
}
