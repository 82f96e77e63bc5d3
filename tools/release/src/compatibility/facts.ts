/** Small questions about the checker's types and symbols. */
import ts from "typescript-api";

export const membersOf = (type: ts.Type): readonly ts.Type[] => (type.isUnion() ? type.types : [type]);
export const isOptional = (symbol: ts.Symbol): boolean => Boolean(symbol.flags & ts.SymbolFlags.Optional);
/** True of a class's instances, and not of its constructor. */
export const isClass = (type: ts.Type): boolean =>
  Boolean(type.symbol?.flags & ts.SymbolFlags.Class) && type.getConstructSignatures().length === 0;
const has = (declaration: ts.Declaration | undefined, modifier: ts.ModifierFlags): boolean =>
  Boolean(declaration && ts.getCombinedModifierFlags(declaration) & modifier);
export const isWritable = ({ flags, valueDeclaration }: ts.Symbol): boolean =>
  Boolean(flags & (ts.SymbolFlags.Property | ts.SymbolFlags.SetAccessor)) &&
  !has(valueDeclaration, ts.ModifierFlags.Readonly);
/** The name of a member that is keyed by a symbol ends in a number of the checker's own. */
const keyOf = ({ name }: ts.Symbol): string => name.replace(/^__@(\w+)@\d+$/, "[Symbol.$1]");

/** The index of a type parameter in its list, or −1 for `this`. */
export function positionOf({ symbol }: ts.Type): number {
  const declaration = symbol.declarations?.find(ts.isTypeParameterDeclaration);
  if (!declaration) return -1;
  return ts
    .getEffectiveTypeParameterDeclarations(declaration.parent as ts.DeclarationWithTypeParameters)
    .indexOf(declaration);
}

export const isAbstract = (symbol: ts.Symbol | undefined): boolean =>
  has(symbol?.valueDeclaration, ts.ModifierFlags.Abstract);
export const isNewlyProtected = (released?: ts.Declaration, today?: ts.Declaration): boolean =>
  has(today, ts.ModifierFlags.Protected) && !has(released, ts.ModifierFlags.Protected);
export const isMutableList = (list: ts.Type): boolean => list.getProperty("push") !== undefined;

export function propertiesOf(type: ts.Type): Map<string, ts.Symbol> {
  const members = type.getProperties().filter(({ flags }) => !(flags & ts.SymbolFlags.Prototype));
  return new Map(members.map((member) => [keyOf(member), member]));
}
