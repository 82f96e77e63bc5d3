/** The nodes of an expression. They never change, so one can be used in many places. */
import { FLOAT, HALF, PoplarError, type Tensor, Type } from "@emu/poplar";
import { checkInstance, getOrCreate, largest, option, parseOptions, show, sum } from "@emu/poplar/internal";
import { formatGeneral } from "@emu/poputil/internal";
import type { Operator } from "./operators/operator.js";

export const MAX_DEPTH = 2048;
/** Text repeats a shared node at each use, so it can be exponentially longer than the expression. */
const MAX_PRINTED_NODES = 2 ** 20;
const FLOAT_DIGITS = 9;

/** Options of `Expr.print`. */
export interface PrintOptions {
  /** One node a line, indented. On by default. */
  readonly pretty?: boolean;
  /** Spaces before the first line. */
  readonly indent?: number;
}

function shortName(type: Type): string {
  return type.name.replace(/^unsigned (?=int|short)/, "u").replaceAll(" ", "_");
}

/** An element-wise expression, for `map`. */
export abstract class Expr {
  readonly #depth: number;
  readonly #printedNodes: number;

  protected constructor(
    /** @internal */
    readonly operands: readonly Expr[],
  ) {
    this.#depth = 1 + largest(operands.map((operand) => operand.#depth));
    this.#printedNodes = 1 + sum(operands.map((operand) => operand.#printedNodes));
    if (this.#depth > MAX_DEPTH)
      throw new PoplarError(
        "limit-exceeded",
        `An expression nests more than ${MAX_DEPTH} others. Split it over several calls of map.`,
      );
  }

  /** PopLibs' name for the codelet, given the inputs or their types. Different expressions can share a name. */
  name(inputs: readonly (Tensor | Type)[] = []): string {
    this.#checkPrintable();
    if (!Array.isArray(inputs))
      throw new PoplarError("invalid-argument", `name takes an array of tensors, not ${show(inputs)}.`);
    const types = inputs.map((input) =>
      checkInstance("An input's type", input?.elementType?.() ?? input, Type),
    );
    const visit = (node: Expr): string => node.nameFrom(node.operands.map(visit), types);
    return visit(this);
  }

  /** The tree as text. */
  print(options?: PrintOptions): string {
    this.#checkPrintable();
    const { pretty, indent } = parseOptions("print", options, {
      pretty: option.flag(true),
      indent: option.integer(0, 0, 1024),
    });
    const visit = (node: Expr, margin: string): string => {
      const operands = node.operands.map((operand) =>
        pretty ? `\n${margin}  ${visit(operand, `${margin}  `)}` : visit(operand, ""),
      );
      return `${node.opening()}${operands.join(",")})`;
    };
    const margin = pretty ? " ".repeat(indent) : "";
    return margin + visit(this, margin);
  }

  /** Whether the two trees are built alike, with constants of the same types and bits. */
  deepEquals(other: Expr): boolean {
    const matched = new Map<Expr, Set<Expr>>();
    const visit = (a: Expr, b: Expr): boolean => {
      const twins = getOrCreate(matched, a, () => new Set([a]));
      if (twins.has(b)) return true;
      twins.add(b);
      return a.isLike(b) && a.operands.every((operand, i) => visit(operand, b.operands[i]));
    };
    return visit(this, checkInstance("deepEquals' argument", other, Expr));
  }

  toString(): string {
    return this.print();
  }

  /** Whether the two nodes agree, apart from their operands. */
  protected abstract isLike(other: Expr): boolean;
  /** What `print` puts before the operands. */
  protected abstract opening(): string;
  protected abstract nameFrom(operands: readonly string[], inputs: readonly Type[]): string;

  #checkPrintable(): void {
    if (this.#printedNodes > MAX_PRINTED_NODES)
      throw new PoplarError(
        "limit-exceeded",
        `Written out, the expression has more than ${MAX_PRINTED_NODES} nodes. Print its parts.`,
      );
  }
}

/** What `Const` makes. */
export class ConstExpr extends Expr {
  /** @internal */
  constructor(
    /** @internal A bigint for an integer or a bool. A half keeps its value as a float until it is evaluated. */
    readonly value: number | bigint,
    private readonly type: Type,
    /** @internal Whether the type was given, rather than taken from the value. */
    readonly isTyped: boolean,
  ) {
    super([]);
  }

  getType(): Type {
    return this.type;
  }

  /** The value as PopLibs displays it, such as `1.5f`. */
  printValue(): string {
    if (this.type !== FLOAT && this.type !== HALF) return String(this.value);
    const text = formatGeneral(Number(this.value), FLOAT_DIGITS);
    return this.type === HALF ? text : `${text}${text.includes(".") ? "" : "."}f`;
  }

  /** The value as a number. Throws for a 64-bit integer that no number equals. */
  getDataAsDouble(): number {
    const number = Number(this.value);
    if (typeof this.value === "number" || BigInt(number) === this.value) return number;
    throw new PoplarError("value-out-of-range", `getDataAsDouble: no double equals ${this.value}.`);
  }

  /** The value of a bool or an unsigned integer. Throws for any other type. */
  getDataForUnsignedIntegral(): bigint {
    if (this.type.kind === "unsigned" || this.type.kind === "bool") return BigInt(this.value);
    throw new PoplarError(
      "type-mismatch",
      `getDataForUnsignedIntegral: the constant is ${this.type}, not an unsigned integer.`,
    );
  }

  protected isLike(other: Expr): boolean {
    return other instanceof ConstExpr && other.type === this.type && Object.is(other.value, this.value);
  }
  protected opening(): string {
    return `Const(${this.printValue()}`;
  }
  protected nameFrom(): string {
    return this.printValue().replaceAll(".", "z").replaceAll("-", "m").replaceAll("+", "p");
  }
}

export class PlaceHolderExpr extends Expr {
  constructor(
    /** From 1. */
    readonly index: number,
  ) {
    super([]);
  }

  typeAmong(api: string, inputs: readonly Type[]): Type {
    if (this.index <= inputs.length) return inputs[this.index - 1];
    throw new PoplarError(
      "invalid-index",
      `${api}: the expression uses _${this.index}, but was given ${inputs.length} tensors. Placeholders count from _1.`,
    );
  }

  protected isLike(other: Expr): boolean {
    return other instanceof PlaceHolderExpr && other.index === this.index;
  }
  protected opening(): string {
    return `PlaceHolder(${this.index}`;
  }
  protected nameFrom(_: readonly string[], inputs: readonly Type[]): string {
    return `${shortName(this.typeAmong("name", inputs))}_${this.index}_`;
  }
}

export class CastExpr extends Expr {
  constructor(
    operand: Expr,
    readonly type: Type,
    /** Whether the cast serves accuracy alone, so that estimates leave it out. */
    readonly isWidening = false,
  ) {
    super([operand]);
  }

  protected isLike(other: Expr): boolean {
    return other instanceof CastExpr && other.type === this.type;
  }
  protected opening(): string {
    return `Cast(${this.type},`;
  }
  protected nameFrom([operand]: readonly string[]): string {
    return `Cast_${operand}_${shortName(this.type)}`;
  }
}

export class OperatorExpr extends Expr {
  constructor(
    readonly operator: Operator,
    operands: readonly Expr[],
  ) {
    super(operands);
  }

  protected isLike(other: Expr): boolean {
    return other instanceof OperatorExpr && other.operator.name === this.operator.name;
  }
  protected opening(): string {
    return `${displayName(this.operator)}(`;
  }
  protected nameFrom(operands: readonly string[]): string {
    return `${this.operator.name}u_${operands.join("_")}_d`;
  }
}

/** `GREATER_THAN` as `GreaterThan`. */
export function displayName({ name }: Operator): string {
  return name
    .split("_")
    .map((word) => (word === "NAN" ? "NaN" : word[0] + word.slice(1).toLowerCase()))
    .join("");
}
