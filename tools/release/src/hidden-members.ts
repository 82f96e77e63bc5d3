/** Which members a listing leaves out: the private ones, and those marked `@internal`. */
import ts from "typescript-api";
import { nodesOf, parse } from "./syntax.js";

/** Such as `Devicex.graph`. Namespaces don't count, since declarations have files where listings have those. */
function pathOf(node: ts.Node): string {
  if (ts.isSourceFile(node) || ts.isModuleBlock(node)) return "";
  const name = ts.getNameOfDeclaration(node as ts.Declaration)?.getText();
  return [pathOf(node.parent), name].filter(Boolean).join(".");
}

const isOfPlainType = ({ parent }: ts.Node): boolean =>
  ts.isInterfaceDeclaration(parent) || ts.isTypeLiteralNode(parent);

/** The paths of the members of interfaces and type literals in some listings. */
export function membersShownBy(listings: readonly string[]): Set<string> {
  const nodes = listings.flatMap((text) => nodesOf(parse({ path: "api.d.ts", text })));
  return new Set(nodes.filter((node) => ts.isTypeElement(node) && isOfPlainType(node)).map(pathOf));
}

function isHidden(node: ts.Node, released: ReadonlySet<string>): boolean {
  if (!ts.isClassElement(node) && !ts.isTypeElement(node)) return false;
  const isInternal = ts.getJSDocTags(node).some((tag) => tag.tagName.text === "internal");
  // The first release listed such members, and what a release listed stays.
  if (isOfPlainType(node)) return isInternal && !released.has(pathOf(node));
  const isPrivate =
    (node.name && ts.isPrivateIdentifier(node.name)) ||
    ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Private;
  return isInternal || Boolean(isPrivate);
}

/** `released` is from `membersShownBy`. */
export function withoutHidden(declaration: ts.Node, released: ReadonlySet<string>): ts.Node {
  const visit = (node: ts.Node): ts.Node | undefined =>
    isHidden(node, released) ? undefined : ts.visitEachChild(node, visit, undefined);
  return ts.visitEachChild(declaration, visit, undefined);
}
