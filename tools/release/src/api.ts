/** Lists what a package's entry point exports, from its built declarations. */
import { join, resolve } from "node:path";
import ts from "typescript-api";
import { membersShownBy, withoutHidden } from "./hidden-members.js";
import { PACKAGES, type Package } from "./packages.js";
import { RELEASES } from "./releases.js";

export interface Listing {
  readonly package: Package;
  readonly path: string;
  readonly text: string;
  /** Exports with no doc comment. */
  readonly undocumented: readonly string[];
}

const printer = ts.createPrinter({ removeComments: true });
const DECLARED =
  ts.SymbolFlags.Interface |
  ts.SymbolFlags.TypeAlias |
  ts.SymbolFlags.Class |
  ts.SymbolFlags.BlockScopedVariable |
  ts.SymbolFlags.Function;

class Lister {
  readonly undocumented: string[] = [];
  readonly #listed = new Set<ts.Symbol>();
  /** Types that the listed declarations name. */
  readonly #named = new Set<ts.Symbol>();

  constructor(
    private readonly checker: ts.TypeChecker,
    private readonly folder: string,
    private readonly releasedMembers: ReadonlySet<string>,
  ) {}

  module(module: ts.Symbol, prefix = ""): string[] {
    const exports = this.checker.getExportsOfModule(module).sort((a, b) => (a.name < b.name ? -1 : 1));
    return exports.flatMap((exported) => {
      const symbol = this.#follow(exported);
      if (symbol.declarations?.some(ts.isSourceFile)) {
        const inner = this.module(symbol, `${prefix}${exported.name}.`);
        return [`namespace ${exported.name} {`, ...inner.map((text) => text.replace(/^/gm, "    ")), "}"];
      }
      if (!this.#isOwn(symbol)) return [`export { ${exported.name} }; // from another package`];
      if (symbol.getDocumentationComment(this.checker).length === 0)
        this.undocumented.push(prefix + exported.name);
      return [
        ...this.#print(symbol),
        ...(symbol.name === exported.name ? [] : [`export { ${symbol.name} as ${exported.name} };`]),
      ];
    });
  }

  /** What the exports are made of but don't export: a change to these changes the API too. */
  supporting(): string[] {
    const texts: string[] = [];
    for (const symbol of this.#named) if (!this.#listed.has(symbol)) texts.push(...this.#print(symbol));
    return texts.sort();
  }

  #follow(symbol: ts.Symbol): ts.Symbol {
    return symbol.flags & ts.SymbolFlags.Alias ? this.checker.getAliasedSymbol(symbol) : symbol;
  }

  #isOwn(symbol: ts.Symbol): boolean {
    return resolve(symbol.declarations?.[0]?.getSourceFile().fileName ?? "").startsWith(
      join(this.folder, "dist"),
    );
  }

  #print(symbol: ts.Symbol): string[] {
    this.#listed.add(symbol);
    return (symbol.declarations ?? []).map((declaration) => {
      const node = withoutHidden(declaration, this.releasedMembers);
      this.#noteNames(node);
      const text = printer.printNode(ts.EmitHint.Unspecified, node, declaration.getSourceFile());
      return (ts.isVariableDeclaration(node) ? `const ${text};` : text)
        .replace(/^(export |declare )+/, "")
        .replace(/import\("[^"]*"\)\./g, "");
    });
  }

  #noteNames(node: ts.Node): void {
    const found = ts.isIdentifier(node) && this.checker.getSymbolAtLocation(node);
    const symbol = found && this.#follow(found);
    if (symbol && symbol.flags & DECLARED && this.#isOwn(symbol)) this.#named.add(symbol);
    ts.forEachChild(node, (child) => this.#noteNames(child));
  }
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
    const released = membersShownBy(RELEASES.map(({ listings }) => listings[own.name] ?? ""));
    const lister = new Lister(checker, own.folder, released);
    const lines = [
      `// The public API of @emu/${own.name}. \`pnpm api\` writes this file, and a test compares it.`,
      ...lister.module(
        checker.getSymbolAtLocation(program.getSourceFile(entry(own)) as ts.SourceFile) as ts.Symbol,
      ),
      "\n// Named above, but not exported.",
      ...lister.supporting(),
    ];
    return {
      package: own,
      path: join(own.folder, "api.txt"),
      text: `${lines.join("\n")}\n`,
      undocumented: lister.undocumented,
    };
  });
}
