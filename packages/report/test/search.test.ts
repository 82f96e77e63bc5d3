import { expect, test } from "vitest";
import { analyseOperations, pathOf } from "../src/analysis/operations.js";
import { createSearch } from "../src/analysis/search.js";
import { describeShapes } from "../src/analysis/shapes.js";
import { network as profile } from "./network.js";

const typeAndShapeOf = describeShapes(profile);
const search = createSearch(analyseOperations(profile), { profile, typeAndShapeOf });

test.each([
  ["a vertex type", "rare<FLOAT>", ["n120/reduce"]],
  ["words from a path and a vertex type", "spread n121", ["n121/convolve", "n121/reduce"]],
  ["a step's remark", "8 × lib::Rare", ["n120/reduce"]],
  ["a context's value", "onnx  group g7x", ["n107"]],
  ["a variable's true shape", "float [1, 2, 12]", ["image"]],
  ["a variable's name", "n107/reduce exchange buffers", ["n107/reduce"]],
  ["a phase", "host exchange", ["image"]],
  ["nothing, for words that lie apart in the details", "g7x category", []],
])("a search finds %s", (_, query, paths) => expect(search(query).map(pathOf)).toEqual(paths));

test("a search finds a figure as the table writes it", () => {
  const [node] = search("n143");
  expect(search(node.measures.total.toLocaleString("en"))).toContain(node);
});

test("a flat variable has the shape of the model's tensor or of the call's result, but a temporary does not", () => {
  const named = (name) => typeAndShapeOf(profile.variables.find((variable) => variable.name === name));
  expect(["image", "n101/out", "n101/partials"].map(named)).toEqual([
    "float [1, 2, 12]",
    "float [2, 4, 3]",
    "float [24]",
  ]);
});
