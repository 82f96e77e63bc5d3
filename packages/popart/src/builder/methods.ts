/** The Builder's `aiOnnx` and `aiGraphcore`: a method for each operator, typed from its declaration. */
import type { DebugContextLike } from "@emu/poplar";
import type { ModelGraph } from "../ir/model.js";
import type { graphcoreFamilies, onnxFamilies } from "../ops/index.js";
import type { AttributeSchema } from "../opx/attributes.js";
import type { OpDefinition } from "../opx/definition.js";
import type { DataType } from "../tensors/data-type.js";
import type { HostTensorLike } from "../tensors/host-tensor.js";
import type { Literal } from "../tensors/literal.js";
import type { DataTypeName } from "../tensors/tensor-info.js";
import type { Builder } from "./builder.js";
import type { CollectiveArguments } from "./collective-arguments.js";
import type { MultiConvMethod } from "./multi-conv-arguments.js";

/** The name of a tensor in a model. An empty one leaves an optional input out. */
export type TensorId = string;

/** What a user may write for an attribute that the operator reads as `T`. */
type Written<T> = T extends Literal
  ? HostTensorLike
  : T extends ModelGraph
    ? Builder
    : T extends number | bigint
      ? number | bigint | boolean | DataType | DataTypeName
      : T extends readonly (number | bigint)[]
        ? ArrayLike<number | bigint>
        : T;

type WrittenAttributes<S extends AttributeSchema> = { readonly [K in keyof S]?: Written<S[K]["fallback"]> };

type Method<D, Type> = Type extends "MultiConv"
  ? MultiConvMethod
  : Type extends keyof CollectiveArguments
    ? (inputs: readonly TensorId[], ...rest: CollectiveArguments[Type]) => TensorId
    : D extends OpDefinition<infer S, infer O>
      ? (Type extends keyof typeof NAMED_METHODS ? 1 : O) extends 1
        ? (
            inputs: readonly TensorId[],
            attributes?: WrittenAttributes<S>,
            debugContext?: DebugContextLike,
          ) => TensorId
        : (
            inputs: readonly TensorId[],
            attributes?: WrittenAttributes<S> & { readonly numOutputs?: number },
            debugContext?: DebugContextLike,
          ) => TensorId[]
      : never;

type Intersection<U> = (U extends unknown ? (each: U) => void : never) extends (each: infer I) => void
  ? I
  : never;

/** The operators whose methods PopART does not name by their types in lower case. Each returns only the first output. */
const NAMED_METHODS = {
  L1: "l1loss",
  Nll: "nllloss",
  Ctc: "ctcloss",
  NormalizeImage: "normalize_image",
} as const;

type MethodName<T extends string> = T extends keyof typeof NAMED_METHODS
  ? (typeof NAMED_METHODS)[T]
  : Lowercase<T>;

export function methodOf(type: string, { outputs }: OpDefinition): { api: string; isSingle: boolean } {
  const named: string | undefined = NAMED_METHODS[type as keyof typeof NAMED_METHODS];
  return { api: named ?? type.toLowerCase(), isSingle: named !== undefined || outputs === 1 };
}

type Methods<Ops> = { readonly [K in keyof Ops & string as MethodName<K>]: Method<Ops[K], K> };

/** ONNX's operators, by their names in lower case. */
export type AiOnnx = Methods<Intersection<(typeof onnxFamilies)[keyof typeof onnxFamilies]>>;

/** Graphcore's operators, by their names in lower case. The exceptions are `l1loss`, `nllloss`, `ctcloss` and `normalize_image`. */
export type AiGraphcore = Methods<Intersection<(typeof graphcoreFamilies)[keyof typeof graphcoreFamilies]>>;
