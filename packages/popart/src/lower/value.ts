import { Sequence, type Tensor } from "@emu/poplar";
import type { ExprBuilder, ModelTensor } from "../opx/devicex.js";
import type { DataType } from "../tensors/data-type.js";
import type { Literal } from "../tensors/literal.js";
import type { Step } from "./step.js";

/** A piece of program. It runs only if an output needs it, so what merely computed a shape costs nothing. */
export class Fragment {
  readonly prog = new Sequence();
  /** The fragments whose results it reads on the tiles. */
  readonly needs = new Set<Fragment>();
}

/** What a value's elements depend on. Each level includes those before it. */
export const Dependence = {
  constants: 0,
  /** Feeds that are a scalar or a few integers. They may decide a shape through any operator. */
  sizes: 1,
  /** Feeds that are a few floats. They may decide a shape through the operators that fold on the host. */
  scales: 2,
  data: 3,
} as const;

/** An element-wise result that is not stored yet, so that its reader can absorb it. */
export interface PendingMap {
  readonly build: ExprBuilder;
  readonly operands: readonly Value[];
  /** How many operators it stands for, with the pending ones that it reads. */
  readonly weight: number;
  /** Some map has absorbed it. That runs after the place where it would be stored, and reads its operands there. */
  isAbsorbed?: boolean;
}

/** One of the model's inputs. */
export interface Feed extends ModelTensor {
  readonly name: string;
  /** Its elements in the run that is being compiled. Asking ties the program to them. */
  elements(): Literal;
}

const MAX_ALIAS_CHAIN = 64;

/** A tensor of the model while it is lowered: a constant, a feed, a pending expression, or on the tiles. */
export class Value implements ModelTensor {
  /** Its first name in the model; none for a tensor that stays inside an operator. */
  name: string | undefined;
  dependence: number = Dependence.data;
  /** Its elements are read just once. */
  soleRead = false;
  /** If it is pending, its readers may absorb it. */
  fusable = false;
  pending: PendingMap | undefined;
  /** Its elements, once a shape has needed them. The tiles still compute them for every other reader. */
  evaluated: Literal | undefined;
  /** The constant that stands for it, where it is used as a weight. */
  folded: Value | undefined;
  /** Where it is on the tiles, by IPU. The first entry is the original. */
  readonly placed = new Map<number | undefined, Tensor>();
  #exclusive: boolean | undefined;

  constructor(
    readonly type: DataType,
    readonly dims: readonly number[],
    readonly source: {
      readonly literal?: Literal;
      readonly step?: Step;
      readonly feed?: Feed;
      readonly fragment?: Fragment;
    },
  ) {
    if (source.literal) this.dependence = Dependence.constants;
  }

  get tensor(): Tensor | undefined {
    return this.placed.values().next().value;
  }

  /** The IPU of the original. */
  get home(): number | undefined {
    return this.placed.keys().next().value;
  }

  /** Whether its one reader may overwrite it: no weight, and nothing that others read, shares its memory. */
  isExclusive(depth = 0): boolean {
    const { tensor } = this;
    if (!tensor || !this.soleRead || this.source.literal || depth > MAX_ALIAS_CHAIN) return false;
    const overlaps = (other: Value): boolean =>
      [...other.placed.values()].some((each) => each.intersectsWith(tensor));
    const { used = [], outputs = [] } = this.source.step ?? {};
    this.#exclusive ??=
      (this.name === undefined ||
        outputs.every((other) => !other || other === this || !(other.pending || overlaps(other)))) &&
      [...used].every((other) => other === this || !overlaps(other) || other.isExclusive(depth + 1)) &&
      tensor.isParallelWriteable();
    return this.#exclusive;
  }
}

/** The names that a graph's nodes can see. */
export class Scope {
  readonly #values = new Map<string, Value>();

  constructor(private readonly outer?: Scope) {}

  get(name: string): Value | undefined {
    return this.#values.get(name) ?? this.outer?.get(name);
  }

  set(name: string, value: Value): void {
    this.#values.set(name, value);
  }
}

/** The fragments of one program, in order. */
export class Block {
  readonly fragments: Fragment[] = [];

  /** The program that `root` needs, followed by its own. What it needs of other blocks is added to `outside`. */
  assemble(root: Fragment, outside?: Set<Fragment>): Sequence {
    const own = new Set(this.fragments);
    const needed = new Set(root.needs);
    for (const fragment of needed) {
      if (own.has(fragment)) for (const other of fragment.needs) needed.add(other);
      else outside?.add(fragment);
    }
    return new Sequence(
      [...this.fragments.filter((fragment) => needed.has(fragment)), root].map(({ prog }) => prog),
    );
  }
}
