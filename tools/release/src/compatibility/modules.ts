/** Makes listings into modules that the type checker can read. A listing has no imports, and marks no exports. */
import ts from "typescript-api";
import { LOWEST_FIRST } from "../packages.js";
import { nodesOf, parse } from "../syntax.js";

/** Each package's `api.txt`, by short name. */
export type Listings = Readonly<Record<string, string>>;

const SUPPORTING = "// Named above, but not exported.";
const OPTIONS: ts.CompilerOptions = {
  strict: true,
  target: ts.ScriptTarget.ESNext,
  libReplacement: false,
  types: [],
};
/** The real listings name the DOM's `URL`. */
export const LIBRARIES = ["lib.esnext.d.ts", "lib.dom.d.ts"];

interface Parsed {
  readonly name: string;
  readonly file: ts.SourceFile;
  /** The statements before `SUPPORTING`. */
  readonly exported: readonly ts.Statement[];
}

function parseListing(name: string, text: string): Parsed {
  const file = parse({ path: `${name}.d.ts`, text });
  const end = text.includes(SUPPORTING) ? text.indexOf(SUPPORTING) : text.length;
  return { name, file, exported: file.statements.filter((statement) => statement.getStart() < end) };
}

function nameOf(statement: ts.Statement): string | undefined {
  const declaration = ts.isVariableStatement(statement)
    ? statement.declarationList.declarations[0]
    : statement;
  return ts.getNameOfDeclaration(declaration as ts.Declaration)?.getText();
}

const bodyOf = (statement: ts.Statement): readonly ts.Statement[] =>
  ts.isModuleDeclaration(statement) ? (statement.body as ts.ModuleBlock).statements : [];

/** What a line such as `export { a as b };` says. */
const specifierOf = (statement: ts.Statement): ts.ExportSpecifier | undefined =>
  ts.isExportDeclaration(statement) ? (statement.exportClause as ts.NamedExports).elements[0] : undefined;

/** The path to the declaration of `name`, through any namespaces. */
function pathTo(name: string, statements: readonly ts.Statement[]): string | undefined {
  if (statements.some((statement) => nameOf(statement) === name)) return name;
  for (const statement of statements) {
    const inner = pathTo(name, bodyOf(statement));
    if (inner) return `${nameOf(statement)}.${inner}`;
  }
  return undefined;
}

/** The names that types refer to. Of `expr.Expr`, that is `expr`. */
function referencesIn(file: ts.SourceFile): Set<string> {
  const references = nodesOf(file).filter(
    (node) =>
      ts.isTypeReferenceNode(node) || ts.isTypeQueryNode(node) || ts.isExpressionWithTypeArguments(node),
  );
  return new Set(
    references.map(
      (node) =>
        node
          .getText()
          .replace(/^typeof /, "")
          .split(/[.<]/)[0],
    ),
  );
}

function moduleText(side: string, own: Parsed, lowestFirst: readonly Parsed[]): string {
  const others = lowestFirst.filter((other) => other !== own);
  const findElsewhere = (name: string): string | undefined => {
    const other = others.find(({ exported }) => pathTo(name, exported));
    return other && `$${other.name}.${pathTo(name, other.exported)}`;
  };
  const exporting = (statements: readonly ts.Statement[]): string[] =>
    statements.map((statement) => {
      const [name, specifier] = [nameOf(statement), specifierOf(statement)];
      if (ts.isModuleDeclaration(statement))
        return `export namespace ${name} {\n${exporting(bodyOf(statement)).join("\n")}\n}`;
      if (specifier && !specifier.propertyName) {
        const { text } = specifier.name;
        const origin = findElsewhere(text);
        // Of an export from outside the project, a listing has only the name.
        return origin ? `export import ${text} = ${origin};` : `export const ${text}: unknown;`;
      }
      const isRenamed = statements.some((other) => name && specifierOf(other)?.propertyName?.text === name);
      return `${specifier || isRenamed ? "" : "export "}${statement.getText()}`;
    });
  const aliases = [...referencesIn(own.file)].flatMap((name) => {
    const path = pathTo(name, own.file.statements) ?? findElsewhere(name);
    const isReexported = own.exported.some((statement) => specifierOf(statement)?.name.text === name);
    return path && path !== name && !isReexported ? `import ${name} = ${path};` : [];
  });
  return [
    `declare module "${side}/${own.name}" {`,
    ...others.map(({ name }) => `import * as $${name} from "${side}/${name}";`),
    ...aliases,
    ...exporting(own.exported),
    ...own.file.statements.slice(own.exported.length).map((statement) => statement.getText()),
    "export {};\n}",
  ].join("\n");
}

const libraries = new Map<string, ts.SourceFile | undefined>();

/** One program, in which the package `name` of each side is the module `side/name`. */
export function programOf(sides: Readonly<Record<string, Listings>>, lib: string[]): ts.Program {
  const texts = new Map<string, string>();
  for (const [side, listings] of Object.entries(sides)) {
    const parsed = Object.entries(listings)
      .sort(([a], [b]) => LOWEST_FIRST.indexOf(a) - LOWEST_FIRST.indexOf(b))
      .map(([name, text]) => parseListing(name, text));
    for (const own of parsed) texts.set(`/${side}/${own.name}.d.ts`, moduleText(side, own, parsed));
  }
  const host = ts.createCompilerHost(OPTIONS);
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseNone;
  const getSourceFile: ts.CompilerHost["getSourceFile"] = (path, version) => {
    const text = texts.get(path);
    if (text !== undefined) return ts.createSourceFile(path, text, version);
    if (!libraries.has(path)) libraries.set(path, host.getSourceFile(path, version));
    return libraries.get(path);
  };
  const program = ts.createProgram([...texts.keys()], { ...OPTIONS, lib }, { ...host, getSourceFile });
  // A name that is not found would be `any`, which fits everything.
  const errors = [...texts.keys()].flatMap((path) =>
    program.getSemanticDiagnostics(program.getSourceFile(path)),
  );
  if (errors.length > 0)
    throw new Error(`A listing does not compile:\n${ts.formatDiagnostics(errors, host)}`);
  return program;
}
