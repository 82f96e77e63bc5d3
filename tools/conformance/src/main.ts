import { writeFileSync } from "node:fs";
import { Command } from "commander";
import { matching, positiveInteger } from "./arguments.js";
import { OPERATORS_PAGE, operatorTable } from "./operator-table.js";
import { EXCLUSIONS, readPassList, writePassList } from "./pass-list.js";
import { type Machine, runCase } from "./run-case.js";
import {
  architectures,
  backendCases,
  type Case,
  faults,
  lightNetworks,
  newerCases,
  randomGraphs,
  trainedModels,
} from "./suites/suites.js";

interface Options extends Machine {
  newer?: boolean;
  faults?: boolean;
  models?: boolean;
  architectures?: boolean;
  light?: boolean;
  random?: number;
  update?: boolean;
  verbose?: boolean;
}

const LINE_LENGTH = 220;

function chooseCases(patterns: string[], options: Options): Case[] {
  const others = [
    ...(options.newer ? newerCases() : []),
    ...(options.faults ? faults() : []),
    ...(options.models ? trainedModels() : []),
    ...(options.architectures ? architectures() : []),
    ...(options.light ? lightNetworks() : []),
    ...randomGraphs(options.random ?? 0),
  ];
  return matching(others.length > 0 ? others : backendCases(), patterns);
}

async function run(patterns: string[], options: Options): Promise<void> {
  const cases = chooseCases(patterns, options);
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
  .option("--newer", "run ONNX's cases for the newer operators instead")
  .option("--faults", "run the small models that each showed a fault instead")
  .option("--models", "run the trained models instead")
  .option("--architectures", "run the small exports of current architectures instead")
  .option("--light", "run the ImageNet networks with seeded weights instead, against onnxruntime-web")
  .option(
    "--random <n>",
    "run n random graphs for each operator instead, against onnxruntime-web",
    positiveInteger,
  )
  .option("--check", "run under the sanitizer")
  .option("--no-transforms", "run the nodes as the model has them: nothing folded, fused or overwritten")
  .option("--tiles <n>", "tiles of each IPU", positiveInteger)
  .option("--ipus <n>", "number of IPUs", positiveInteger)
  .option("--update", "record the results in passing.txt, and write docs/operators.md")
  .option("--verbose", "print passes too, and whole errors with their stacks")
  .action(run)
  .parseAsync()
  .catch((error: Error) => {
    console.error(error.message);
    process.exitCode = 2;
  });
