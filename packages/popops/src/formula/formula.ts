/** Gives an expression its types, and flattens it into instructions that each appear once. */
import {
  BOOL,
  FLOAT,
  HALF,
  LONG,
  LONGLONG,
  PoplarError,
  QUARTER,
  QUARTER_METADATA,
  type Type,
  UNSIGNED_LONG,
  UNSIGNED_LONGLONG,
} from "@emu/poplar";
import { checkDeviceType, getOrCreate } from "@emu/poplar/internal";
import { constantValue, convertedValue } from "../expr/build.js";
import { isDefinedFor, type Operator } from "../expr/operators/operator.js";
import {
  type CastExpr,
  ConstExpr,
  displayName,
  type Expr,
  OperatorExpr,
  PlaceHolderExpr,
} from "../expr/tree.js";

/** `type` is that of the instruction's value, and `operands` are the numbers of earlier instructions. */
export type Instruction = { readonly type: Type; readonly operands: readonly number[] } & (
  | { readonly kind: "input" | "constant"; readonly slot: number }
  | { readonly kind: "cast" | "widen" }
  | { readonly kind: "operator"; readonly operator: Operator }
);

export interface Formula {
  /** The last one gives the result. */
  readonly instructions: readonly Instruction[];
  readonly type: Type;
  /** For each input slot, the tensor that it reads, counting from 0. */
  readonly inputs: readonly number[];
  /** For each constant slot, its value. */
  readonly constants: readonly (number | bigint)[];
  /** Tells apart all that a kernel depends on: structure and types, but not the constants' values. */
  readonly key: string;
}

// A kernel is one WebAssembly function, and those may have 50,000 locals.
const MAX_INSTRUCTIONS = 2048;
const MAX_WIDE_INSTRUCTIONS = 512;

/** A type that tensors have fixed, or one that constants suggest and that a neighbour can overrule. */
interface Typing {
  readonly type: Type;
  readonly from: "tensor" | "typed constant" | "value";
}

const ON_DEVICE = new Map<Type, Type>([
  [LONG, LONGLONG],
  [UNSIGNED_LONG, UNSIGNED_LONGLONG],
]);

function valueOperands({ operator, operands }: OperatorExpr): readonly Expr[] {
  return operator.hasCondition ? operands.slice(0, -1) : operands;
}

class Flattener {
  readonly instructions: Instruction[] = [];
  readonly inputs: number[] = [];
  readonly constants: (number | bigint)[] = [];
  readonly #numbers = new Map<string, number>();
  readonly #typings = new Map<Expr, Typing>();
  readonly #flattened = new Map<Expr, Map<Type, number>>();

  constructor(
    readonly api: string,
    readonly inputTypes: readonly Type[],
    readonly sameAs: readonly number[],
    readonly poplibsRules: boolean,
  ) {}

  typingOf(node: Expr): Typing {
    const known = this.#typings.get(node);
    if (known) return known;
    let typing: Typing;
    if (node instanceof OperatorExpr) {
      const { result } = node.operator;
      typing = result ? { type: result, from: "tensor" } : this.#operandTyping(node);
    } else if (node instanceof ConstExpr) {
      const type = node.getType();
      const from = node.isTyped && !this.poplibsRules ? "typed constant" : "value";
      typing = { type: ON_DEVICE.get(type) ?? type, from };
    } else {
      const type =
        node instanceof PlaceHolderExpr ? node.typeAmong(this.api, this.inputTypes) : (node as CastExpr).type;
      typing = { type: this.#computable(type), from: "tensor" };
    }
    this.#typings.set(node, typing);
    return typing;
  }

  /** The instruction that gives `node`'s value. `type` must be its own, unless only constants decide that. */
  flatten(node: Expr, type: Type): number {
    const byType = getOrCreate(this.#flattened, node, () => new Map<Type, number>());
    const number =
      byType.get(type) ??
      (node instanceof OperatorExpr ? this.#operator(node, type) : this.#other(node, type));
    byType.set(type, number);
    return number;
  }

  /** The type of a part of an expression that nothing around it gives one. */
  ownType(node: Expr, { type, from }: Typing): Type {
    if (from !== "value" || !this.poplibsRules) return type;
    throw new PoplarError(
      "type-mismatch",
      `${this.api}: no tensor gives a type to the constants of ${node.print({ pretty: false })}. Write the value as one constant, beside a tensor.`,
    );
  }

  #other(node: Expr, type: Type): number {
    if (node instanceof ConstExpr) {
      const value = (this.poplibsRules ? convertedValue : constantValue)(this.api, node.value, type);
      return this.#instruction(`${type} ${Object.is(value, -0) ? "-0" : value}`, () => ({
        kind: "constant",
        type,
        operands: [],
        slot: this.constants.push(value) - 1,
      }));
    }
    if (node instanceof PlaceHolderExpr) {
      const index = this.sameAs[node.index - 1];
      return this.#instruction(`_${index}`, () => ({
        kind: "input",
        type,
        operands: [],
        slot: this.inputs.push(index) - 1,
      }));
    }
    const from = this.ownType(node, this.typingOf(node.operands[0]));
    const operand = this.flatten(node.operands[0], from);
    if (from === type) return operand;
    const kind = from === HALF && (node as CastExpr).isWidening ? "widen" : "cast";
    return this.#instruction(`${kind} ${type} ${operand}`, () => ({ kind, type, operands: [operand] }));
  }

  #operator(node: OperatorExpr, type: Type): number {
    const { operator } = node;
    const operandType = operator.result ? this.ownType(node, this.#operandTyping(node)) : type;
    if (!isDefinedFor(operator, operandType))
      throw new PoplarError(
        "unsupported-type",
        `${this.api}: ${displayName(operator)} is not defined for ${operandType}. Cast its operands first.`,
      );
    const operands: number[] = [];
    for (const operand of valueOperands(node)) operands.push(this.flatten(operand, operandType));
    if (operator.hasCondition) operands.push(this.flatten(this.#condition(node), BOOL));
    return this.#instruction(`${operator.name} ${operands}`, () => ({
      kind: "operator",
      type,
      operands,
      operator,
    }));
  }

  #condition({ operator, operands }: OperatorExpr): Expr {
    const condition = operands[operands.length - 1];
    const { type, from } = this.typingOf(condition);
    if (type === BOOL || from !== "tensor") return condition;
    throw new PoplarError(
      "type-mismatch",
      `${this.api}: the condition of ${displayName(operator)}, which comes last, is ${type}, but must be bool.`,
    );
  }

  #operandTyping(node: OperatorExpr): Typing {
    const typings: Typing[] = [];
    for (const operand of valueOperands(node)) typings.push(this.typingOf(operand));
    for (const source of ["tensor", "typed constant"]) {
      const [first, ...rest] = typings.filter(({ from }) => from === source);
      const other = rest.find(({ type }) => type !== first.type);
      if (other)
        throw new PoplarError(
          "type-mismatch",
          `${this.api}: the operands of ${displayName(node.operator)} are ${first.type} and ${other.type}, but must have one type. Cast one of them.`,
        );
      if (first) return first;
    }
    // PopLibs lets a choice between two constants of one type have that type.
    const isChoice = node.operator.hasCondition && valueOperands(node).every((e) => e instanceof ConstExpr);
    if (this.poplibsRules && isChoice && typings[0].type === typings[1].type)
      return { type: typings[0].type, from: "typed constant" };
    const width = ({ type }: Typing): number => (type === FLOAT ? Infinity : type.size);
    return typings.reduce((widest, typing) => (width(typing) > width(widest) ? typing : widest));
  }

  #computable(type: Type): Type {
    if (type !== QUARTER && type !== QUARTER_METADATA)
      return checkDeviceType(`${this.api}: a cast's type`, type);
    throw new PoplarError(
      "unsupported-type",
      `${this.api} cannot compute in ${type}. Convert it to half or float with cast, and back.`,
    );
  }

  #instruction(key: string, make: () => Instruction): number {
    return getOrCreate(this.#numbers, key, () => this.instructions.push(make()) - 1);
  }
}

function checkLength(api: string, { instructions, constants }: Flattener): void {
  const isWide = instructions.some(({ type }) => type === HALF || type.size === 8);
  if (instructions.length - constants.length <= (isWide ? MAX_WIDE_INSTRUCTIONS : MAX_INSTRUCTIONS)) return;
  throw new PoplarError(
    "limit-exceeded",
    `${api}: an expression may have ${MAX_INSTRUCTIONS} distinct operations and inputs, or ${MAX_WIDE_INSTRUCTIONS} if it uses half or a 64-bit type. Split it over several calls.`,
  );
}

function describeInstruction(instruction: Instruction): string {
  return `${instruction.kind === "operator" ? instruction.operator.name : instruction.kind} ${instruction.type} ${instruction.operands}`;
}

/**
 * Checks `root` and flattens it. Input i is read from tensor `sameAs[i]`, and an expression that only constants
 * give a type takes `wanted`.
 */
export function toFormula(
  api: string,
  root: Expr,
  inputTypes: readonly Type[],
  sameAs: readonly number[],
  wanted: Type | undefined,
  poplibsRules: boolean,
): Formula {
  const flattener = new Flattener(api, inputTypes, sameAs, poplibsRules);
  const typing = flattener.typingOf(root);
  const type = typing.from === "tensor" ? typing.type : (wanted ?? flattener.ownType(root, typing));
  flattener.flatten(root, type);
  checkLength(api, flattener);
  const { instructions, inputs, constants } = flattener;
  return { instructions, type, inputs, constants, key: instructions.map(describeInstruction).join(";") };
}
