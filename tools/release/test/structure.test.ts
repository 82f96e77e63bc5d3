// The rules that hold inside the packages. layers.test.ts has those between them.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { REPOSITORY } from "@emu/testing";
import ts from "typescript-api";
import { describe, expect, test } from "vitest";
import { findFileCycles, findFolderCycles } from "../src/cycles.js";
import { PACKAGES, sourcesOf } from "../src/packages.js";
import { lineOf, nodesOf, parse } from "../src/syntax.js";

const FILES = PACKAGES.flatMap(sourcesOf);
const under = (folder) => FILES.filter(({ path }) => path.startsWith(folder));
const nodesIn = (files) => files.flatMap((file) => nodesOf(parse(file)));
const placeOf = (node) => `${node.getSourceFile().fileName}:${lineOf(node)}`;

test.each(PACKAGES)("the folders of $name import one way", (own) =>
  expect(findFolderCycles(sourcesOf(own)).join("\n\n")).toBe(""),
);

describe("popart's lowering only emits:", () => {
  const files = under("packages/popart/src/lower/");
  const nodes = nodesIn(files);

  test("its files import one way", () => {
    expect(files.length).toBeGreaterThan(1);
    expect(findFileCycles(files).join("\n\n")).toBe("");
  });

  test("it catches no error", () => expect(nodes.filter(ts.isCatchClause).map(placeOf)).toEqual([]));

  test("it names no Engine", () =>
    expect(nodes.filter((node) => ts.isIdentifier(node) && node.text === "Engine").map(placeOf)).toEqual([]));
});

test("only poplar touches a graph's state or a tensor's view, or makes a tensor", () => {
  const options = {
    module: ts.ModuleKind.Preserve,
    target: ts.ScriptTarget.ESNext,
    jsx: ts.JsxEmit.Preserve,
    lib: ["lib.esnext.d.ts"],
    libReplacement: false,
    strict: true,
    types: [],
  };
  const host = ts.createCompilerHost(options);
  host.getCurrentDirectory = () => REPOSITORY;
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseNone;
  const parsed = new Map(FILES.map((file) => [resolve(REPOSITORY, file.path), parse(file)]));
  const program = ts.createProgram([...parsed.keys()], options, {
    ...host,
    getSourceFile: (path, version) => parsed.get(resolve(path)) ?? host.getSourceFile(path, version),
  });
  const checker = program.getTypeChecker();
  const isPoplars = (type, name) =>
    type.getNonNullableType().symbol?.name === name &&
    type.getNonNullableType().symbol.declarations[0].getSourceFile().fileName.includes("packages/poplar/");
  /** The name of the member that a node reads or destructures, and the node whose member that is. */
  const accessOf = (node) => {
    if (ts.isPropertyAccessExpression(node)) return [node.name.text, node.expression];
    if (ts.isElementAccessExpression(node)) return [node.argumentExpression.text, node.expression];
    return ts.isBindingElement(node) ? [(node.propertyName ?? node.name).text, node.parent] : [];
  };
  const trespassOf = (node) => {
    const is = (own, name) => isPoplars(checker.getApparentType(checker.getTypeAtLocation(own)), name);
    // The type of the whole expression would have the checker check every argument.
    if (ts.isNewExpression(node)) {
      const constructors = checker.getTypeAtLocation(node.expression).getConstructSignatures();
      return constructors.some((own) => isPoplars(own.getReturnType(), "Tensor")) && "new Tensor";
    }
    const [member, owner] = accessOf(node);
    // A tensor or a compute set leads to the same state as its graph.
    if (member === "state") return is(node, "GraphState") && ".state";
    return member === "view" && is(owner, "Tensor") && ".view";
  };

  const inside = under("packages/poplar/");
  // Poplar does all three, which shows that they are seen.
  const samples = nodesIn(under("packages/poplar/src/graph/"));
  for (const what of ["new Tensor", ".state", ".view"])
    expect(
      samples.some((node) => trespassOf(node) === what),
      what,
    ).toBe(true);
  const outside = nodesIn(FILES.filter((file) => !inside.includes(file))).filter(trespassOf);
  expect(outside.map((node) => `${placeOf(node)} ${trespassOf(node)}`)).toEqual([]);
});

test("internal entry points name what they export", () => {
  const paths = PACKAGES.flatMap(({ name, folder }) =>
    Object.entries(JSON.parse(readFileSync(join(folder, "package.json"), "utf8")).exports)
      .filter(([entry, { types }]) => entry.startsWith("./internal") && types)
      .map(([, { types }]) => types.replace("./dist", `packages/${name}/src`).replace(/\.d\.ts$/, ".ts")),
  );
  const entries = FILES.filter(({ path }) => paths.includes(path));
  expect(entries).toHaveLength(paths.length);
  expect(
    nodesIn(entries)
      .filter((node) => ts.isExportDeclaration(node) && !node.exportClause)
      .map(placeOf),
  ).toEqual([]);
});

describe("one meaning for", () => {
  const types = nodesIn(FILES).filter(
    (node) =>
      ts.isClassDeclaration(node) ||
      ts.isInterfaceDeclaration(node) ||
      ts.isTypeAliasDeclaration(node) ||
      ts.isEnumDeclaration(node),
  );

  test.each(["Step", "Block", "Piece"])("%s", (name) => {
    const places = types.filter((node) => node.name?.text === name).map(placeOf);
    expect(places.length, places.join(", ")).toBeLessThanOrEqual(1);
  });
});
