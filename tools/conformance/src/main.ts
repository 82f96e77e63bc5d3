import { writeFileSync } from "node:fs";
import { Command, InvalidArgumentError } from "commander";
import { OPERATORS_PAGE, operatorTable } from "./operator-table.js";
import { EXCLUSIONS, readPassList, writePassList } from "./pass-list.js";
import { type Machine, runCase } from "./run-case.js";
import { backendCases, type Case, lightNetworks, randomGraphs, trainedModels } from "./suites/suites.js";

interface Options extends Machine {
  models?: boolean;
  light?: boolean;
  random?: number;
  update?: boolean;
  verbose?: boolean;
}

const LINE_LENGTH = 220;

function count(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a positive integer.");
}

function chooseCases(patterns: string[], { models, light, random }: Options): Case[] {
  const others = [
    ...(models ? trainedModels() : []),
    ...(light ? lightNetworks() : []),
    ...randomGraphs(random ?? 0),
  ];
  const expressions = patterns.map((pattern) => new RegExp(pattern, "i"));
  return (others.length > 0 ? others : backendCases()).filter(
    ({ name }) => patterns.length === 0 || expressions.some((expression) => expression.test(name)),
  );
}

async function run(patterns: string[], options: Options): Promise<void> {
  const cases = chooseCases(patterns, options);
  if (cases.length === 0) throw new Error("No case matches.");
  const passing = readPassList();
  let [failed, excluded] = [0, 0];
  for (const testCase of cases) {
    const { name } = testCase;
    const failure = await runCase(testCase, options);
    if (!failure) {
      if (name.includes("/")) passing.add(name);
      if (options.verbose) console.log(`${name}: passed`);
      continue;
    }
    const regressed = passing.delete(name);
    if (EXCLUSIONS.has(name) && failure.code === "wrong-output") {
      excluded++;
      continue;
    }
    failed++;
    const line = `${name}${regressed ? " (REGRESSED)" : ""}: ${failure.code}: ${failure.message}`;
    if (options.verbose) console.log(line, failure.cause ?? "");
    else console.log(line.replace(/\s+/g, " ").slice(0, LINE_LENGTH));
  }
  console.log(
    `${cases.length - failed - excluded} of ${cases.length} passed, ${failed} failed, ${excluded} excluded`,
  );
  if (options.update) {
    writePassList(passing);
    writeFileSync(OPERATORS_PAGE, operatorTable());
  }
  process.exitCode = failed > 0 && !options.update ? 1 : 0;
}

await new Command("conformance")
  .description("Runs ONNX's backend cases, and prints a line for each that fails.")
  .argument("[patterns...]", "regular expressions; a case runs if any matches its name")
  .option("--models", "run the trained models instead")
  .option("--light", "run the ImageNet networks with seeded weights instead, against onnxruntime-web")
  .option("--random <n>", "run n random graphs for each operator instead, against onnxruntime-web", count)
  .option("--check", "run under the sanitizer")
  .option("--tiles <n>", "tiles of each IPU", count)
  .option("--ipus <n>", "number of IPUs", count)
  .option("--update", "record the results in passing.txt, and write docs/operators.md")
  .option("--verbose", "print passes too, and whole errors with their stacks")
  .action(run)
  .parseAsync()
  .catch((error: Error) => {
    console.error(error.message);
    process.exitCode = 2;
  });
