import {
  architectures,
  backendCases,
  type Case,
  lightNetworks,
  type Machine,
  matching,
  positiveInteger,
  randomGraphs,
  trainedModels,
} from "@emu/conformance";
import { REPOSITORY } from "@emu/testing";
import { Command } from "commander";
import { checkOut, loadBuild } from "./checkout.js";
import { type Comparison, compare, VERDICTS } from "./compare.js";
import { record } from "./record.js";

interface Options extends Machine {
  from: string;
  to?: string;
  light?: boolean;
  random?: number;
  profiles?: boolean;
}

function chooseCases(patterns: string[], { light, random = 0 }: Options): Case[] {
  const cases = [backendCases(), trainedModels(), architectures(), light ? lightNetworks() : []];
  return matching([...cases.flat(), ...randomGraphs(random)], patterns);
}

async function replay(patterns: string[], options: Options): Promise<void> {
  const cases = chooseCases(patterns, options);
  const builds = [
    await loadBuild(checkOut(options.from)),
    await loadBuild(options.to ? checkOut(options.to) : REPOSITORY),
  ];
  const verdicts: Comparison["verdict"][] = [];
  for (const { name, load, tolerance } of cases) {
    const data = await load();
    const [before, after] = builds.map((build) => record(build, data, tolerance, options));
    const { verdict, details } = compare(before, after);
    verdicts.push(verdict);
    if (verdict !== "same" && (verdict !== "profile" || options.profiles))
      console.log(`${name}: other ${verdict}: ${details}`);
  }
  const [same, profiles, outputs, outcomes] = VERDICTS.map(
    (verdict) => verdicts.filter((each) => each === verdict).length,
  );
  console.log(
    `${cases.length} cases: ${same} the same, ${profiles} with another profile only, ${outputs} with other outputs, ${outcomes} with another outcome`,
  );
  process.exitCode = outputs + outcomes + (options.profiles ? profiles : 0) > 0 ? 1 : 0;
}

await new Command("replay")
  .description("Runs the conformance cases and models on two commits, and lists what differs.")
  .argument("[patterns...]", "regular expressions; a case runs if any matches its name")
  .option("--from <commit>", "the commit to compare with", "HEAD")
  .option("--to <commit>", "the other commit; by default, the working tree")
  .option("--profiles", "list other profiles too, and fail for them")
  .option("--light", "add the ImageNet networks with seeded weights")
  .option("--random <n>", "add n random graphs for each operator", positiveInteger)
  .option("--check", "run under the sanitizer")
  .option("--tiles <n>", "tiles of each IPU", positiveInteger)
  .option("--ipus <n>", "number of IPUs", positiveInteger)
  .action(replay)
  .parseAsync()
  .catch((error: Error) => {
    console.error(error.message);
    process.exitCode = 2;
  });
