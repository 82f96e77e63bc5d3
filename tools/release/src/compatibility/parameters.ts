/** Parameter lists and tuples in one form, with rest parameters spelt out. */
import type ts from "typescript-api";

export interface Slots {
  readonly fixed: readonly { readonly name: string; readonly type: ts.Type }[];
  /** How many of `fixed` must be given. */
  readonly required: number;
  /** The type of each further element, if there may be any. */
  readonly rest: ts.Type | undefined;
}

/** The elements of an array or a tuple. */
export function slotsOfList(checker: ts.TypeChecker, list: ts.Type): Slots {
  if (!checker.isTupleType(list)) return { fixed: [], required: 0, rest: list.getNumberIndexType() };
  const { fixedLength, minLength, labeledElementDeclarations } = (list as ts.TupleTypeReference).target;
  const types = checker.getTypeArguments(list as ts.TypeReference);
  const fixed = types
    .slice(0, fixedLength)
    .map((type, i) => ({ name: labeledElementDeclarations?.[i]?.name.getText() ?? `[${i}]`, type }));
  return { fixed, required: minLength, rest: types[fixedLength] };
}

/** The lists of arguments that a signature takes: several, if its rest parameter is a union of tuples. */
export function slotsOfSignature(checker: ts.TypeChecker, { parameters }: ts.Signature): Slots[] {
  const all = parameters.map((symbol) => ({
    name: symbol.name,
    type: checker.getTypeOfSymbol(symbol),
    declaration: symbol.valueDeclaration as ts.ParameterDeclaration,
  }));
  const fixed = all.filter(({ declaration }) => !declaration.dotDotDotToken);
  const required = fixed.filter(({ declaration }) => !declaration.questionToken).length;
  const rest = all[fixed.length]?.type;
  if (!rest) return [{ fixed, required, rest }];
  return (rest.isUnion() ? rest.types : [rest]).map((list) => {
    const tail = slotsOfList(checker, list);
    return { fixed: [...fixed, ...tail.fixed], required: required + tail.required, rest: tail.rest };
  });
}
