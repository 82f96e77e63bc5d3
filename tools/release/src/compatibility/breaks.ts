/** Finds what would break a program that was written against a release's listings. */
import ts from "typescript-api";
import { Comparer, type Problem } from "./comparer.js";
import { isAbstract } from "./facts.js";
import { LIBRARIES, type Listings, programOf } from "./modules.js";

interface Pair {
  /** Such as `popops.expr.Expr`. */
  readonly path: string;
  readonly released: ts.Symbol;
  readonly today: ts.Symbol | undefined;
}

/** Each export of the released module, through its namespaces, with today's export of that name. */
function pairsOf(checker: ts.TypeChecker, { path, released, today }: Pair): Pair[] {
  if (!today || !(released.flags & ts.SymbolFlags.Module)) return [{ path, released, today }];
  const follow = (symbol: ts.Symbol): ts.Symbol =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  return checker.getExportsOfModule(released).flatMap((old) => {
    const now = checker.tryGetMemberInModuleExports(old.name, today);
    return pairsOf(checker, {
      path: `${path}.${old.name}`,
      released: follow(old),
      today: now && follow(now),
    });
  });
}

function checkValue(
  checker: ts.TypeChecker,
  comparer: Comparer,
  released: ts.Symbol,
  today: ts.Symbol,
): Problem {
  if (!(released.flags & ts.SymbolFlags.Value)) return undefined;
  if (!(today.flags & ts.SymbolFlags.Value)) return "is no longer a value";
  if (isAbstract(today) && !isAbstract(released)) return "is newly abstract";
  const problem = comparer.compare(checker.getTypeOfSymbol(released), checker.getTypeOfSymbol(today), "out");
  if (problem || !(released.flags & ts.SymbolFlags.Class)) return problem;
  if (!(today.flags & ts.SymbolFlags.Class)) return "is no longer a class";
  return comparer.compareClasses(
    checker.getDeclaredTypeOfSymbol(released),
    checker.getDeclaredTypeOfSymbol(today),
  );
}

/** Runs once the values have shown which way each type goes. */
function checkType(
  checker: ts.TypeChecker,
  comparer: Comparer,
  released: ts.Symbol,
  today: ts.Symbol,
): Problem {
  if (!(released.flags & ts.SymbolFlags.Type)) return undefined;
  if (!(today.flags & ts.SymbolFlags.Type)) return "is no longer a type";
  const [before, after] = [released, today].map((symbol) => checker.getDeclaredTypeOfSymbol(symbol));
  const [oldParameters, newParameters] = [released, today].map(({ declarations = [] }) =>
    declarations
      .filter(
        (node) =>
          ts.isClassDeclaration(node) || ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node),
      )
      .flatMap(({ typeParameters = [] }) => typeParameters.map((node) => checker.getTypeAtLocation(node))),
  );
  if (oldParameters.length === 0 && newParameters.some((parameter) => !parameter.getDefault()))
    return "needs a type argument";
  // A program may name any member of a set of names, even if the set is only ever a result.
  const isNames = before.isUnion() && before.types.every((member) => member.isStringLiteral());
  const flows = comparer.flowsOf(before);
  if (isNames) flows.add("in");
  return [
    comparer.compareTypeParameters(oldParameters, newParameters),
    ...[...(flows.size > 0 ? flows : (["in", "out"] as const))].map((flow) =>
      comparer.compare(before, after, flow),
    ),
  ].find(Boolean);
}

/** One line for each export that has lost its meaning. Fewer of TypeScript's `libraries` make that quicker. */
export function findBreaks(released: Listings, today: Listings, libraries = LIBRARIES): string[] {
  const program = programOf({ released, today }, libraries);
  const checker = program.getTypeChecker();
  const modules = new Map(checker.getAmbientModules().map((module) => [JSON.parse(module.name), module]));
  const pairs = Object.keys(released).flatMap((path) =>
    pairsOf(checker, {
      path,
      released: modules.get(`released/${path}`) as ts.Symbol,
      today: modules.get(`today/${path}`),
    }),
  );
  const successors = new Map(
    pairs.flatMap(({ released, today }) =>
      today && released.flags & ts.SymbolFlags.Class ? [[released, today]] : [],
    ),
  );
  const comparer = new Comparer(program, successors);
  const ofValues = pairs.map(({ released, today }) =>
    today ? checkValue(checker, comparer, released, today) : "is gone",
  );
  return pairs.flatMap(({ path, released, today }, i) => {
    const problem = ofValues[i] ?? (today && checkType(checker, comparer, released, today));
    return problem ? `${path}: ${problem}` : [];
  });
}
