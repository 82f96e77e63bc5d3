import { hasShared } from "@emu/testing";
import type { TestProject } from "vitest/node";

/** Says which suites this run leaves out. */
export function setup({ name }: TestProject) {
  const suites =
    "ONNX's backend cases, the faults, the trained models, the exports and the ImageNet networks";
  if (name === "own") console.log(`Left out: ${suites}. \`pnpm test:shared\` runs them from ../shared.`);
  else if (!hasShared) console.log(`Skipped, since ../shared is not beside the checkout: ${suites}.`);
}
