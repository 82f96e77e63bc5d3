import { type Sequence, Tensor } from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import type { expr } from "@emu/popops";
import type { DataType } from "../tensors/data-type.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import type { AttributeSchema, Attributes, AttributesOf } from "./attributes.js";
import type { Devicex } from "./devicex.js";
import type { DETACHED, OwnGradientRule } from "./gradient.js";
import type { NodeWriter } from "./node-writer.js";
import type { Op } from "./op.js";
import { Opx } from "./opx.js";

/** How many inputs or outputs there are: exactly so many, or `[least, most]`. */
export type Count = number | readonly [number, number];

/** A class that extends `Opx`. */
export type OpxClass<A = Attributes> = new (op: Op<A>, devicex: Devicex) => Opx<A>;

/** What is known of an operator without growing it. */
export interface OpSchema<S extends AttributeSchema = AttributeSchema, O extends Count = Count> {
  readonly inputs?: Count;
  readonly outputs?: O;
  /** With these declared, others are refused. */
  readonly attributes?: S;
}

/** PopART's method for an operator, where `builder/signatures.ts` cannot tell it from the declaration. */
export interface StatedSignature {
  readonly name?: string;
  /**
   * What follows `args`: attributes, `num_outputs`, and `debugContext` unless that is last. Where PopART's keyword is
   * another, write `keyword:attribute`.
   */
  readonly parameters?: readonly string[];
  /** A second method for the same operator. */
  readonly also?: StatedSignature;
}

/** What the analysis and the Builder may assume of one of our own operators. */
export interface OpTraits<A = Attributes> {
  /** The first opset that has it; by default, 1. */
  readonly since?: number;
  /** The outputs are views or constants, so the host can compute them from constant inputs. */
  readonly view?: boolean;
  /** Each element of the output comes from the same element of each input. Having `expr` implies this. */
  readonly elementwise?: boolean;
  /** @internal Each run gives other outputs, so they are never computed while compiling. */
  readonly random?: boolean;
  /**
   * @internal Its outputs follow other replicas' inputs, so they are never computed while compiling. This gives a number
   * of replicas that suits the node, if its shapes are the same for any such number.
   */
  readonly collective?: (attributes: Partial<A>) => number | undefined;
  /** @internal What its expansion takes for inputs, beside ordinary tensors. Containers include bounded tensors. */
  readonly takes?: "bounded" | "containers";
  /** @deprecated Has no effect: the analysis sees which inputs an operator reads. */
  readonly shapeOnly?: boolean;
  /** The form to grow when nothing else reads input `input`. That form overwrites the input. */
  readonly inplace?: { readonly input: number; readonly opx: OpxClass<A> };
  /** @internal For an operator of ai.graphcore. */
  readonly signature?: StatedSignature;
  /** How many outputs the Builder makes, where the node's attributes or inputs say. */
  readonly countOutputs?: (attributes: Partial<A>, numInputs: number) => number | undefined;
  /** @internal An operator that is expanded needs none: the nodes of its expansion have theirs. */
  readonly gradient?: OwnGradientRule<A> | typeof DETACHED;
  /**
   * @internal What a node stands for in a training session: a form that keeps more for the backward pass, or that changes
   * variables. With `undefined` the node stays as it is, which must be the answer for the nodes that are written here.
   */
  readonly inTraining?: (opx: Opx<A>, nodes: NodeWriter) => ReturnType<Expand<A>> | undefined;
}

/** Writes the nodes that an operator stands for, and returns its outputs. */
export type Expand<A> = (opx: Opx<A>, nodes: NodeWriter) => readonly (ModelTensor | undefined)[];

/** An operator, as the registry holds it. */
export interface OpDefinition<S extends AttributeSchema = AttributeSchema, O extends Count = Count>
  extends OpSchema<S, O>,
    OpTraits {
  readonly opx: OpxClass;
  /** A user's operator, which may overwrite its inputs without saying so. */
  readonly custom?: boolean;
  /** @internal */
  readonly expand?: Expand<Attributes>;
}

/** The ways to say what an operator does. */
type Growth<A> =
  | {
      /** Returns the outputs, or sets them through `opx`. */
      // biome-ignore lint/suspicious/noConfusingVoidType: an operator that sets its outputs returns nothing
      grow(opx: Opx<A>, prog: Sequence): Tensor | readonly (Tensor | undefined)[] | void;
      /** For control flow: what stands in for `grow` where the subgraphs cannot run on the tiles. */
      expand?: Expand<A>;
    }
  | {
      /** The one output, from an expression for each input that is given. The inputs broadcast. */
      expr(inputs: expr.Expr[], opx: Opx<A>): expr.Expr;
      /** By default, that of the first input. */
      outType?: DataType | ((opx: Opx<A>) => DataType);
    }
  | { opx: OpxClass<A> }
  | { expand: Expand<A> };

function opxOf<A>(growth: Growth<A>): OpxClass<A> {
  if ("opx" in growth) return growth.opx;
  return class extends Opx<A> {
    grow(prog: Sequence): void {
      if ("expr" in growth) {
        const { outType } = growth;
        const given = range(this.numInputs()).filter((index) => this.hasInput(index));
        const type = typeof outType === "function" ? outType(this) : outType;
        this.setOutExpr(0, (inputs) => growth.expr(inputs, this), given, type);
        return;
      }
      const result = ("grow" in growth && growth.grow(this, prog)) || [];
      for (const [index, tensor] of (result instanceof Tensor ? [result] : result).entries())
        if (tensor) this.setOutTensor(index, tensor);
    }
  };
}

/** Declares one of our own operators. By default it has one input, one output and no attributes. */
export function defineOp<S extends AttributeSchema = Record<never, never>, const O extends Count = 1>(
  declaration: OpSchema<S, O> & OpTraits<AttributesOf<S>> & Growth<AttributesOf<S>>,
): OpDefinition<S, O> {
  const defaults = { inputs: 1, outputs: 1, attributes: {}, elementwise: "expr" in declaration };
  // The attributes that the lowering hands over have been read against this same schema.
  return { ...defaults, ...declaration, opx: opxOf(declaration) } as unknown as OpDefinition<S, O>;
}

/** The least and the most that `count` allows. */
export function boundsOf(count: Count | undefined): readonly [number, number] {
  return typeof count === "number" ? [count, count] : (count ?? [0, Infinity]);
}
