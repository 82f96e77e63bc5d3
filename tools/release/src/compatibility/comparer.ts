/**
 * Decides whether today's type is usable wherever a released one was.
 *
 * Assignability alone would not do. It lets an option or a last parameter vanish and a method's parameter narrow, and
 * it refuses the released `Graph` as an argument once today's has one more method. So this walks both types together,
 * and leaves primitives and the standard library's types to the checker.
 */
import ts from "typescript-api";
import { nodesOf } from "../syntax.js";
import {
  isAbstract,
  isClass,
  isMutableList,
  isNewlyProtected,
  isOptional,
  isWritable,
  membersOf,
  positionOf,
  propertiesOf,
} from "./facts.js";
import { type Slots, slotsOfList, slotsOfSignature } from "./parameters.js";

/** Which way a value goes: `in` from the user's program to a package, or `out` from a package to the program. */
export type Flow = "in" | "out";
/** What is wrong, if anything. */
export type Problem = string | undefined;

const opposite = (flow: Flow): Flow => (flow === "in" ? "out" : "in");
/** Turns released and today's into giver and taker, and back. */
const ordered = <T>(flow: Flow, a: T, b: T): [T, T] => (flow === "in" ? [a, b] : [b, a]);
const at = (place: string, problem: Problem): Problem => problem && `${place}: ${problem}`;

function firstProblem<T>(items: readonly T[], check: (item: T, index: number) => Problem): Problem {
  for (const [index, item] of items.entries()) {
    const problem = check(item, index);
    if (problem) return problem;
  }
  return undefined;
}

/** For a generic type of the standard library, the wider ones with the same type arguments. */
const WIDER: Readonly<Record<string, readonly string[]>> = {
  Array: ["ReadonlyArray", "ArrayLike", "Iterable"],
  ReadonlyArray: ["ArrayLike", "Iterable"],
  Map: ["ReadonlyMap"],
  Set: ["ReadonlySet", "Iterable"],
  ReadonlySet: ["Iterable"],
};

export class Comparer {
  readonly #checker: ts.TypeChecker;
  readonly #results = {
    in: new Map<ts.Type, Map<ts.Type, Problem>>(),
    out: new Map<ts.Type, Map<ts.Type, Problem>>(),
  };

  /** `successors` leads from each exported class of the release to today's export of that name. */
  constructor(
    private readonly program: ts.Program,
    private readonly successors: ReadonlyMap<ts.Symbol, ts.Symbol>,
  ) {
    this.#checker = program.getTypeChecker();
  }

  /** The ways in which a released type has been seen to go. */
  flowsOf(released: ts.Type): Set<Flow> {
    return new Set((["in", "out"] as const).filter((flow) => this.#results[flow].has(released)));
  }

  compare(released: ts.Type, today: ts.Type, flow: Flow): Problem {
    const results = this.#results[flow].get(released) ?? new Map<ts.Type, Problem>();
    this.#results[flow].set(released, results);
    if (!results.has(today)) {
      // A recursive type fits unless something within it does not.
      results.set(today, undefined);
      results.set(today, this.#compare(released, today, flow));
    }
    return results.get(today);
  }

  /** The members of a class, which users call, set and override whichever way its instances go. */
  compareClasses(released: ts.Type, today: ts.Type): Problem {
    const [before, after] = [released, today].map(propertiesOf);
    return (
      this.#compareObjects(released, today, "out") ??
      firstProblem([...after], ([key, member]) => {
        const old = before.get(key);
        if (isAbstract(member) && !isAbstract(old)) return `${key}: is newly abstract`;
        return old && (isAbstract(old) || isWritable(old))
          ? at(key, this.#compareMembers(old, member, "in"))
          : undefined;
      }) ??
      firstProblem(this.#ancestors(released), (base) => {
        const kept = this.successors.get(base) ?? (this.#isStandard(base) ? base : undefined);
        return kept && !this.#ancestors(today).includes(kept) ? `no longer extends ${base.name}` : undefined;
      })
    );
  }

  /** Explicit type arguments must still be accepted. */
  compareTypeParameters(released: readonly ts.Type[] = [], today: readonly ts.Type[] = []): Problem {
    if (today.length < released.length) return "has lost a type parameter";
    return firstProblem(today, (parameter, i) => {
      const old: ts.Type | undefined = released[i];
      const wasRequired = old && !old.getDefault();
      if (released.length > 0 && !wasRequired && !parameter.getDefault())
        return `${this.#show(parameter)} needs a default`;
      return (
        old && at(this.#show(old), this.compare(this.#constraint(old), this.#constraint(parameter), "in"))
      );
    });
  }

  #compare(released: ts.Type, today: ts.Type, flow: Flow): Problem {
    const [given, taken] = ordered(flow, released, today);
    const mismatch = (): Problem => `was ${this.#show(released)}, and is now ${this.#show(today)}`;
    const unless = (fits: boolean): Problem => (fits ? undefined : mismatch());
    const are = (flags: ts.TypeFlags): boolean[] =>
      [released, today].map((type) => Boolean(type.flags & flags));

    if (given === taken || given.flags & ts.TypeFlags.Never || taken.flags & ts.TypeFlags.Unknown)
      return undefined;
    if (given.isUnion() || taken.isUnion()) return this.#compareUnions(released, today, flow);
    if (are(ts.TypeFlags.TypeParameter).every(Boolean))
      return unless(positionOf(released) === positionOf(today));
    // A declaration may become generic.
    if (today.flags & ts.TypeFlags.TypeParameter)
      return this.compare(released, this.#constraint(today), flow);
    if (given.flags & ts.TypeFlags.TypeParameter)
      return this.compare(this.#constraint(released), today, flow);
    if (are(ts.TypeFlags.Conditional | ts.TypeFlags.IndexedAccess | ts.TypeFlags.Index).some(Boolean))
      return this.#show(released) === this.#show(today)
        ? this.#compareDeferred(released, today, flow)
        : mismatch();
    if (given.isIntersection() && given.types.some((part) => part.isTypeParameter()))
      return unless(this.#show(released) === this.#show(today));
    if (!are(ts.TypeFlags.Object | ts.TypeFlags.Intersection).every(Boolean))
      return unless(this.#checker.isTypeAssignableTo(given, taken));

    if (this.#checker.isTupleType(given) && this.#checker.isArrayLikeType(taken) && !isClass(taken)) {
      if (isMutableList(taken) && !isMutableList(given)) return mismatch();
      const [before, after] = [released, today].map((list) => slotsOfList(this.#checker, list));
      return this.#compareSlots(before, after, flow, false);
    }
    if (this.#checker.isTupleType(taken)) return mismatch();
    if ([given, taken].every(({ symbol }) => this.#isStandard(symbol)))
      return given.symbol === taken.symbol || WIDER[given.symbol.name]?.includes(taken.symbol.name)
        ? this.#compareTypeArguments(released, today, flow)
        : unless(this.#checker.isTypeAssignableTo(given, taken));
    if (this.#isStandard(taken.symbol) && this.#checker.isTypeAssignableTo(given, taken)) return undefined;

    const successor = isClass(released) ? this.successors.get(released.symbol) : undefined;
    if (successor) {
      // The instances that a program has are those of today's class.
      if (today.symbol === successor) return this.#compareTypeArguments(released, today, flow);
      const instance = this.#checker.getDeclaredTypeOfSymbol(successor);
      if (flow === "out") return unless(this.#ancestors(today).includes(successor));
      return unless(
        isClass(today)
          ? this.#ancestors(instance).includes(today.symbol)
          : this.#checker.isTypeAssignableTo(instance, today),
      );
    }
    if (isClass(released) && isClass(today) && ![...this.successors.values()].includes(today.symbol))
      return this.compareClasses(released, today) ?? this.#compareTypeArguments(released, today, flow);
    if (isClass(taken)) return mismatch();
    return this.#compareObjects(released, today, flow);
  }

  #compareUnions(released: ts.Type, today: ts.Type, flow: Flow): Problem {
    const [given, taken] = ordered(flow, membersOf(released), membersOf(today));
    // A set of names, such as the data types, is both taken and given, so the set could otherwise never grow.
    const mayGrow = flow === "out" && taken.filter((type) => type.isStringLiteral()).length > 1;
    const nameOf = (type: ts.Type): string => type.aliasSymbol?.name ?? this.#show(type);
    return firstProblem(given, (member) => {
      if (mayGrow && member.isStringLiteral()) return undefined;
      const against = (other: ts.Type): Problem => this.compare(...ordered(flow, member, other), flow);
      const namesake = taken.find((other) => nameOf(other) === nameOf(member));
      if ((namesake && !against(namesake)) || taken.some((other) => !against(other))) return undefined;
      if (namesake) return against(namesake);
      return `${flow === "in" ? "no longer takes" : "may now be"} ${this.#show(member)}`;
    });
  }

  /** A type that waits for its type arguments has no members yet: its text must stay, and what it names must fit. */
  #compareDeferred(released: ts.Type, today: ts.Type, flow: Flow): Problem {
    if (!(released.flags & today.flags & ts.TypeFlags.Conditional)) return undefined;
    const [before, after] = [released, today].map((type) => (type as ts.ConditionalType).root.node);
    const [oldText, newText] = [before, after].map((node) => node.getText().replace(/\s+/g, " "));
    if (oldText !== newText) return `was ${oldText}, and is now ${newText}`;
    const [oldNames, newNames] = [before, after].map((node) => nodesOf(node).filter(ts.isIdentifier));
    return firstProblem(oldNames, (name, i) => {
      const [old, now] = [name, newNames[i]].map((node) => this.#declaredType(node));
      return old && now && !old.isTypeParameter()
        ? at(name.getText(), this.compare(old, now, flow))
        : undefined;
    });
  }

  #compareTypeArguments(released: ts.Type, today: ts.Type, flow: Flow): Problem {
    const [before, after] = [released, today].map((type) => {
      const { target } = type as Partial<ts.TypeReference>;
      // The last argument of a class or an interface is its `this`.
      return target
        ? this.#checker
            .getTypeArguments(type as ts.TypeReference)
            .slice(0, target.typeParameters?.length ?? 0)
        : [];
    });
    return firstProblem(before.slice(0, after.length), (type, i) => this.compare(type, after[i], flow));
  }

  #compareObjects(released: ts.Type, today: ts.Type, flow: Flow): Problem {
    const [before, after] = [released, today].map(propertiesOf);
    const required = flow === "in" ? [...after].filter(([, member]) => !isOptional(member)) : [];
    return (
      firstProblem([...before], ([key, old]) => {
        const member = after.get(key);
        return at(key, member ? this.#compareMembers(old, member, flow) : "is gone");
      }) ??
      firstProblem(required, ([key]) => (before.has(key) ? undefined : `${key}: is newly required`)) ??
      firstProblem(this.#checker.getIndexInfosOfType(released), (old) => {
        const index = this.#checker
          .getIndexInfosOfType(today)
          .find(({ keyType }) => this.#checker.isTypeAssignableTo(old.keyType, keyType));
        const isFrozen = flow === "out" && index?.isReadonly && !old.isReadonly;
        return at(
          `[${this.#show(old.keyType)}]`,
          !index ? "is gone" : isFrozen ? "is newly read-only" : this.compare(old.type, index.type, flow),
        );
      }) ??
      this.#compareOverloads(released.getCallSignatures(), today.getCallSignatures(), flow) ??
      at(
        "constructor",
        this.#compareOverloads(released.getConstructSignatures(), today.getConstructSignatures(), flow),
      )
    );
  }

  #compareMembers(released: ts.Symbol, today: ts.Symbol, flow: Flow): Problem {
    const [given, taken] = ordered(flow, released, today);
    if (isOptional(given) && !isOptional(taken))
      return flow === "in" ? "is newly required" : "is newly optional";
    if (
      flow === "out" &&
      isWritable(released) &&
      !isWritable(today) &&
      !(today.flags & ts.SymbolFlags.Method)
    )
      return "is newly read-only";
    if (isNewlyProtected(released.valueDeclaration, today.valueDeclaration)) return "is newly protected";
    return this.compare(this.#checker.getTypeOfSymbol(released), this.#checker.getTypeOfSymbol(today), flow);
  }

  /** A function that goes `out` is called by users, as released. One that goes `in` is theirs, and is called as today. */
  #compareOverloads(released: readonly ts.Signature[], today: readonly ts.Signature[], flow: Flow): Problem {
    const [offered, called] = ordered(flow, released, today).map((signatures) =>
      signatures.flatMap((signature) =>
        slotsOfSignature(this.#checker, signature).map((slots) => ({ signature, slots })),
      ),
    );
    return firstProblem(called, (call, index) => {
      const attempts = offered.map((offer) => {
        const [old, now] = ordered(flow, offer, call);
        return {
          old: old.signature,
          now: now.signature,
          problem: this.#compareSlots(old.slots, now.slots, opposite(flow), flow === "in"),
        };
      });
      // As in a real call, the first overload that takes the arguments decides the result.
      const chosen = attempts.find(({ problem }) => !problem);
      const problem = chosen
        ? this.#compareSignatures(chosen.old, chosen.now, flow)
        : (attempts[Math.min(index, attempts.length - 1)]?.problem ?? "cannot be called");
      return called.length > 1 ? at(`overload ${index + 1}`, problem) : problem;
    });
  }

  /** All but the parameters. */
  #compareSignatures(released: ts.Signature, today: ts.Signature, flow: Flow): Problem {
    const [before, after] = [released, today].map((signature) => signature.getReturnType());
    const isIgnored = ordered(flow, before, after)[1].flags & ts.TypeFlags.Void;
    if (isNewlyProtected(released.declaration, today.declaration)) return "is newly protected";
    return (
      (flow === "out"
        ? this.compareTypeParameters(released.typeParameters, today.typeParameters)
        : undefined) ?? (isIgnored ? undefined : at("result", this.compare(before, after, flow)))
    );
  }

  /** A user's callback may ignore the arguments that it has no parameter for. */
  #compareSlots(released: Slots, today: Slots, flow: Flow, mayIgnore: boolean): Problem {
    const [given, taken] = ordered(flow, released, today);
    const lost = flow === "in" ? "is newly required" : "may now be missing";
    if (taken.required > given.required) return at(taken.fixed[given.required].name, lost);
    if (mayIgnore && !given.rest && taken.fixed.length > given.fixed.length)
      return at(taken.fixed[given.fixed.length].name, lost);
    const further = given.rest ? Math.max(0, taken.fixed.length - given.fixed.length) + 1 : 0;
    const slots = [
      ...given.fixed,
      ...Array.from({ length: further }, () => ({ name: "the rest", type: given.rest as ts.Type })),
    ];
    return firstProblem(slots, ({ name, type }, i) => {
      const other = taken.fixed[i]?.type ?? taken.rest;
      if (other) return at(name, this.compare(...ordered(flow, type, other), flow));
      return mayIgnore ? undefined : at(name, flow === "in" ? "is gone" : "is new");
    });
  }

  #isStandard(symbol: ts.Symbol | undefined): boolean {
    if (!symbol || !(symbol.flags & ts.SymbolFlags.Interface)) return false;
    return (symbol.declarations ?? []).some((node) =>
      this.program.isSourceFileDefaultLibrary(node.getSourceFile()),
    );
  }

  #ancestors(type: ts.Type): ts.Symbol[] {
    const bases = type.symbol ? this.#checker.getDeclaredTypeOfSymbol(type.symbol).getBaseTypes() : [];
    return (bases ?? []).flatMap((base) => [base.symbol, ...this.#ancestors(base)]);
  }

  #constraint(parameter: ts.Type): ts.Type {
    return this.#checker.getBaseConstraintOfType(parameter) ?? this.#checker.getUnknownType();
  }

  #declaredType(name: ts.Node): ts.Type | undefined {
    const symbol = this.#checker.getSymbolAtLocation(name);
    return symbol && this.#checker.getDeclaredTypeOfSymbol(symbol);
  }

  #show(type: ts.Type): string {
    return this.#checker.typeToString(type, undefined, ts.TypeFormatFlags.NoTruncation);
  }
}
