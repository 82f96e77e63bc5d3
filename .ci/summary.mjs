// Adds up vitest's JSON results. A skipped test counts as a failure: CI has everything installed.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const [folder, failedStages, ...leftOut] = process.argv.slice(2);
const tests = readdirSync(folder)
  .flatMap((file) => JSON.parse(readFileSync(join(folder, file), "utf8")).testResults)
  .flatMap((file) => file.assertionResults);
for (const suite of leftOut) console.log(`left out, since it reads the outside data: ${suite}`);
const bad = tests.filter((test) => test.status !== "passed");
for (const test of bad) console.log(`${test.status}: ${test.fullName}`);

const failed = Math.max(bad.length, Number(failedStages));
console.log(`${tests.length - bad.length} passed, ${failed} failed`);
process.exitCode = failed > 0 || tests.length === 0 ? 1 : 0;
