/** Lists what a package's entry point exports, from its built declarations. Members marked `@internal` are left out. */
import { join } from "node:path";
import ts from "typescript-api";
import { PACKAGES, type Package } from "./packages.js";

export interface Listing {
  readonly package: Package;
  readonly path: string;
  readonly text: string;
  /** Exports with no doc comment. */
  readonly undocumented: readonly string[];
}

const printer = ts.createPrinter({ removeComments: true });

function isHidden(member: ts.ClassElement): boolean {
  const isPrivate =
    (member.name && ts.isPrivateIdentifier(member.name)) ||
    ts.getCombinedModifierFlags(member) & ts.ModifierFlags.Private;
  return Boolean(isPrivate) || ts.getJSDocTags(member).some((tag) => tag.tagName.text === "internal");
}

function print(declaration: ts.Declaration): string {
  let node: ts.Node = declaration;
  if (ts.isClassDeclaration(declaration)) {
    const { modifiers, name, typeParameters, heritageClauses, members } = declaration;
    node = ts.factory.updateClassDeclaration(
      declaration,
      modifiers,
      name,
      typeParameters,
      heritageClauses,
      members.filter((member) => !isHidden(member)),
    );
  }
  const text = printer.printNode(ts.EmitHint.Unspecified, node, declaration.getSourceFile());
  return (ts.isVariableDeclaration(declaration) ? `const ${text};` : text)
    .replace(/^(export |declare )+/, "")
    .replace(/import\("[^"]*"\)\./g, "");
}

function listModule(
  checker: ts.TypeChecker,
  module: ts.Symbol,
  prefix: string,
  undocumented: string[],
): string[] {
  const exports = checker.getExportsOfModule(module).sort((a, b) => (a.name < b.name ? -1 : 1));
  return exports.flatMap((exported) => {
    const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    const declarations = symbol.declarations ?? [];
    if (declarations.some(ts.isSourceFile)) {
      const inner = listModule(checker, symbol, `${prefix}${exported.name}.`, undocumented);
      return [`namespace ${exported.name} {`, ...inner.map((text) => text.replace(/^/gm, "    ")), "}"];
    }
    const from = /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(
      declarations[0]?.getSourceFile().fileName ?? "",
    )?.[1];
    if (from) return [`export { ${exported.name} } from "${from}";`];
    if (symbol.getDocumentationComment(checker).length === 0) undocumented.push(prefix + exported.name);
    return [
      ...declarations.map(print),
      ...(symbol.name === exported.name ? [] : [`export { ${symbol.name} as ${exported.name} };`]),
    ];
  });
}

export function listApis(): Listing[] {
  const entry = ({ folder }: Package): string => join(folder, "dist", "index.d.ts");
  const program = ts.createProgram(PACKAGES.map(entry), {
    module: ts.ModuleKind.NodeNext,
    target: ts.ScriptTarget.ESNext,
    types: [],
    noLib: true,
  });
  const checker = program.getTypeChecker();
  return PACKAGES.map((own) => {
    const module = checker.getSymbolAtLocation(program.getSourceFile(entry(own)) as ts.SourceFile);
    const undocumented: string[] = [];
    const lines = module ? listModule(checker, module, "", undocumented) : [];
    const heading = `// The public API of @emu/${own.name}. \`pnpm api\` writes this file, and a test compares it.`;
    return {
      package: own,
      path: join(own.folder, "api.txt"),
      text: `${[heading, ...lines].join("\n")}\n`,
      undocumented,
    };
  });
}
