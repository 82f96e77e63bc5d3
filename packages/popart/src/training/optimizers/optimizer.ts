/** What the optimisers share: their hyperparameters, and how those may change. */
import { PoplarError } from "@emu/poplar";
import { type Option, option, parseOptions, show } from "@emu/poplar/internal";
import { type DataType, fromOnnxCode } from "../../tensors/data-type.js";
import { codeOfName } from "../../tensors/tensor-info.js";
import { ClipNormSettings, checkClipGroups } from "./clip-norm.js";
import type { Formula, Update } from "./update.js";

/** A number, which `updateOptimizerFromHost` may change; or `[value, isConst]`. */
export type OptimizerValue = number | readonly [value: number, isConst: boolean];

/** Hyperparameters for every weight. One that is left out has its default, and is const. */
export type DefaultValues<K extends string> = {
  readonly [P in K as `default${Capitalize<P>}`]?: OptimizerValue;
} & { readonly lossScaling?: OptimizerValue };

/** Hyperparameters for one weight. */
export type SpecificValues<K extends string> = { readonly [P in K]?: OptimizerValue };

/** Whether weight decay is a term of the update, as in AdamW, or of the gradient. */
export type WeightDecayMode = "Decay" | "L2Regularization";

/** The type of an optimiser's state. `"UNDEFINED"` means the weight's own. */
export type AccumulatorType = "FLOAT" | "FLOAT16" | "UNDEFINED" | "float32" | "float16";

/** What every optimiser takes beside its hyperparameters. */
export interface OptimizerOptions {
  readonly clipNormSettings?: readonly ClipNormSettings[];
  /** The type in which gradients are accumulated; by default, the weight's. */
  readonly accumType?: AccumulatorType;
}

export interface Hyperparameter {
  readonly value: number;
  readonly isConst: boolean;
}

type Values = Readonly<Record<string, Hyperparameter>>;

/** A hyperparameter's default, and what its value must be. */
export type Declaration = readonly [fallback: number, expected: string, accepts: (value: number) => boolean];

export const atLeastZero = (fallback: number): Declaration => [fallback, "at least 0", (value) => value >= 0];
export const positive = (fallback: number): Declaration => [fallback, "above 0", (value) => value > 0];
export const fraction = (fallback: number): Declaration => [
  fallback,
  "at least 0 and below 1",
  (value) => value >= 0 && value < 1,
];

/** One optimiser's way of updating, with its options fixed. */
export interface Method<K extends string = string> {
  readonly name: string;
  readonly hyperparameters: Readonly<Record<K, Declaration>>;
  /** Plain data, which with the const values decides the program. */
  readonly options: {
    readonly clipNormSettings: readonly ClipNormSettings[];
    readonly accumType: DataType | null;
  };
  /** Optimisers with equal ones can resume from each other's state. */
  readonly stateKind: string;
  /** The multiple of the weight that is added to its gradient, before clipping. */
  readonly regularisation?: Formula<K>;
  /** Whether the state holds the loss scale, which then cannot change. */
  readonly isStateScaled?: boolean;
  /** What is wrong with one weight's values together. */
  fault?(value: (key: K) => number): string | false;
  update(update: Update<K>): void;
}

/** An optimiser as it was when a session was given it. */
export interface OptimizerSettings {
  readonly method: Method;
  readonly defaults: Values;
  readonly specific: ReadonlyMap<string, Values>;
}

export function valuesFor({ defaults, specific }: OptimizerSettings, weightId: string | undefined): Values {
  return { ...defaults, ...(weightId !== undefined && specific.get(weightId)) };
}

/** `null` is the weight's own type. */
export function accumulatorType(fallback: DataType | null): Option<DataType | null> {
  const names = option.oneOf("FLOAT", "FLOAT16", "UNDEFINED", "float32", "float16");
  const parse = (name: unknown): DataType | null | undefined =>
    name === "UNDEFINED" ? null : names.parse(name) && fromOnnxCode("", codeOfName("", name as string));
  return { expected: names.expected, fallback, parse };
}

export const COMMON_OPTIONS = {
  clipNormSettings: {
    expected: "an array of ClipNormSettings",
    fallback: [],
    parse: (value) =>
      Array.isArray(value) && value.every((each) => each instanceof ClipNormSettings)
        ? [...value]
        : undefined,
  } as Option<readonly ClipNormSettings[]>,
  accumType: accumulatorType(null),
};

function valueOption([, expected, accepts]: Declaration): Option<Hyperparameter | undefined> {
  return {
    expected: `a number that is ${expected}, or [value, isConst]`,
    fallback: undefined,
    parse(given) {
      const [first, isConst] = Array.isArray(given) && given.length === 2 ? given : [given, false];
      const value = typeof first === "boolean" ? Number(first) : first;
      return Number.isFinite(value) && accepts(value) && typeof isConst === "boolean"
        ? { value, isConst }
        : undefined;
    },
  };
}

/** The values that are given, by their plain keys. `nameOf` gives the key that the user writes. */
function parseValues(
  what: string,
  given: unknown,
  declarations: Readonly<Record<string, Declaration>>,
  nameOf: (key: string) => string,
): Values {
  const keys = Object.keys(declarations);
  const schema = Object.fromEntries(keys.map((key) => [nameOf(key), valueOption(declarations[key])]));
  const parsed = parseOptions(what, given, schema);
  return Object.fromEntries(
    keys.flatMap((key) => (parsed[nameOf(key)] ? [[key, parsed[nameOf(key)]]] : [])),
  ) as Values;
}

function defaultKey(key: string): string {
  return key === "lossScaling" || key === "nesterov" ? key : `default${key[0].toUpperCase()}${key.slice(1)}`;
}

/** How a `TrainingSession` changes the weights. `K` is the keys of its hyperparameters. */
export abstract class Optimizer<K extends string = string> {
  #settings: OptimizerSettings;

  /** @internal */
  protected constructor(method: Method<K>, values: unknown) {
    const declarations: Record<string, Declaration> = { ...method.hyperparameters, lossScaling: positive(1) };
    const fallbacks = Object.entries(declarations).map(([key, [value]]) => [key, { value, isConst: true }]);
    const defaults = {
      ...Object.fromEntries(fallbacks),
      ...parseValues(method.name, values, declarations, defaultKey),
    };
    checkClipGroups(method.name, method.options.clipNormSettings);
    this.#settings = { method: method as Method, defaults, specific: new Map() };
    this.#check(method.name, defaults);
  }

  /** @internal */
  get settings(): OptimizerSettings {
    return this.#settings;
  }

  /** Gives one weight values of its own, by keys without `default`. A session sees only those that it was given with. */
  insertSpecific(weightId: string, values: SpecificValues<K>): void {
    const { method, defaults, specific } = this.#settings;
    const what = `${method.name}'s insertSpecific for ${show(weightId)}`;
    if (typeof weightId !== "string")
      throw new PoplarError("invalid-argument", `${what}: the first argument must be a weight's id.`);
    const own = parseValues(what, values, method.hyperparameters, (key) => key);
    this.#check(what, { ...defaults, ...own });
    this.#settings = { method, defaults, specific: new Map(specific).set(weightId, own) };
  }

  #check(what: string, values: Values): void {
    const { value, isConst } = values.learningRate;
    const fault =
      value === 0 && isConst
        ? "a const learning rate of 0 would never train. Freeze a weight with Detach, or let its rate change"
        : this.#settings.method.fault?.((key) => values[key].value);
    if (fault) throw new PoplarError("invalid-option", `${what}: ${fault}.`);
  }
}

/** All that decides the program: everything but the values that may change. */
export function identityOf({ method, defaults, specific }: OptimizerSettings): unknown {
  const fixed = (values: Values): unknown =>
    Object.entries(values).map(([key, each]) => [key, each.isConst && each.value]);
  return [
    method.name,
    method.options,
    fixed(defaults),
    Array.from(specific, ([id, own]) => [id, fixed(own)]),
  ];
}

function* differences(old: OptimizerSettings, next: OptimizerSettings): Generator<string> {
  if (old.method.name !== next.method.name) return yield `it is ${next.method.name}, not ${old.method.name}`;
  const options: Record<string, unknown> = next.method.options;
  for (const [key, value] of Object.entries(old.method.options))
    if (JSON.stringify(value) !== JSON.stringify(options[key])) yield `its ${key} differs`;
  for (const id of next.specific.keys()) if (!old.specific.has(id)) yield `it has values for ${show(id)}`;
  for (const id of [undefined, ...old.specific.keys()]) {
    const values = valuesFor(next, id);
    for (const [key, { value, isConst }] of Object.entries(valuesFor(old, id))) {
      const name = id === undefined ? defaultKey(key) : `${key} for ${show(id)}`;
      const isFixed = isConst || (key === "lossScaling" && old.method.isStateScaled);
      if (isConst !== values[key].isConst) yield `its ${name} is ${isConst ? "not " : ""}const`;
      else if (isFixed && value !== values[key].value)
        yield `its ${name} is ${values[key].value}, not the fixed ${value}`;
    }
  }
}

/** Throws unless a program that was compiled for `old` can run `next`. */
export function checkReplaces(old: OptimizerSettings, next: OptimizerSettings): void {
  for (const difference of differences(old, next))
    throw new PoplarError(
      "incompatible-optimizer",
      `The new optimiser cannot replace the session's: ${difference}. Only the values that are not const may change. For more, save the model and make a new session.`,
    );
}
