import type { DebugInfo, Graph, Program, Sequence, Tensor } from "@emu/poplar";
import type { Node } from "../ir/model.js";
import type { TypedTensor } from "../ir/typed.js";
import type { ExprBuilder, InputCreator } from "../opx/devicex.js";
import type { DataType } from "../tensors/data-type.js";
import type { Literal } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";

/** The node that makes a value, as it is grown. */
export interface Maker {
  readonly node: Node;
  readonly ipu: number | undefined;
  readonly graph: Graph;
  readonly prog: Sequence;
  readonly debug: DebugInfo;
  readonly outputs: readonly (Value | undefined)[];
  /** The values that the node has read on the tiles. The node's outputs may be views of these. */
  readonly used: Set<Value>;
  /** `value` on the node's tiles. */
  use(value: Value, create?: InputCreator): Tensor;
}

/** Where a value's elements come from. A value with no source stands for an input that gives only its shape. */
export interface Source {
  readonly literal?: Literal;
  readonly isFeed?: boolean;
  /** For a feed: whether a pipeline decides when and where it arrives. */
  readonly isPipelined?: boolean;
  /** For a variable, which the host writes and reads by a handle: the value whose layout it takes, if any. */
  readonly variable?: { readonly like: Value | undefined };
  /** Each call of an outlined body fills its parameters. */
  readonly isParameter?: boolean;
  readonly maker?: Maker;
  /** The program that makes the elements. Copies to other IPUs go at its end. */
  readonly prog?: Sequence;
  /** For a deferred tensor: grows its node now, with the output laid out by `layout`. */
  readonly grow?: (layout: InputCreator | undefined) => Maker;
}

/** A constant's temporary on the tiles, and the program that fills it. */
export interface Widened {
  readonly tensor: Tensor;
  readonly fill: Program;
}

/** An element-wise result that is not stored. */
export interface Expression {
  readonly build: ExprBuilder;
  readonly operands: readonly Value[];
}

/** Following a longer chain of views could overflow the stack, so the chain's end counts as shared. */
const MAX_ALIAS_CHAIN = 64;

/** A tensor of the model while it is lowered. */
export class Value implements ModelTensor {
  readonly type: DataType;
  readonly dims: readonly number[];
  /** A tensor that stays inside an operator has no name. */
  name: string | undefined;
  isReadOnce = false;
  /** For a variable: whether a node has changed the original, so that the copies on other IPUs are stale. */
  isAssigned = false;
  /** Set until the value is stored. A fused value never is. */
  expression: Expression | undefined;
  /** Where the value is on the tiles, by IPU. The first entry is the original. */
  readonly placed = new Map<number | undefined, Tensor>();
  /** The same for a constant that is stored narrow. */
  readonly widened = new Map<number | undefined, Widened>();
  #exclusive: boolean | undefined;

  constructor(
    { type, dims }: ModelTensor,
    readonly source: Source,
  ) {
    this.type = type;
    this.dims = dims;
  }

  /** Makes this the value of one of the model's tensors. */
  standFor({ name, storage }: TypedTensor): this {
    this.name = name;
    this.isReadOnce = storage === "readOnce";
    return this;
  }

  get tensor(): Tensor | undefined {
    return this.placed.values().next().value;
  }

  /** The IPU of the original. */
  get home(): number | undefined {
    return this.placed.keys().next().value;
  }

  /** Whether a pipeline fills the value's tensors on other IPUs, and not the program that makes the value. */
  get isCarried(): boolean {
    return this.source.isPipelined || this.source.maker?.node.stage !== undefined;
  }

  /** Whether the one reader may overwrite the value: no weight, and nothing that others read, shares its memory. */
  isExclusive(depth = 0): boolean {
    const { tensor } = this;
    if (!tensor || !this.isReadOnce || this.source.literal || depth > MAX_ALIAS_CHAIN) return false;
    const overlaps = (other: Value | undefined): boolean =>
      other !== undefined &&
      other !== this &&
      [...other.placed.values(), ...Array.from(other.widened.values(), (each) => each.tensor)].some((each) =>
        each.intersectsWith(tensor),
      );
    const { used = [], outputs = [] } = this.source.maker ?? {};
    this.#exclusive ??=
      !outputs.some(overlaps) &&
      [...used].every((other) => !overlaps(other) || other.isExclusive(depth + 1)) &&
      tensor.isParallelWriteable();
    return this.#exclusive;
  }
}
