import { InferenceSession } from "@emu/popart";
import { SWITCHES } from "@emu/popart/internal";
import { PoplarError, Target } from "@emu/poplar";
import { firstDifference } from "./compare.js";
import type { Case } from "./suites/suites.js";

/** The machine that a case runs on: by default one whole IPU, unchecked. */
export interface Machine {
  check?: boolean;
  tiles?: number;
  ipus?: number;
  /** False to run the nodes as the model has them. */
  transforms?: boolean;
}

/** Why a case failed. `code` is an error's own, `wrong-output`, `no-warning`, or `crash` for an error that has none. */
export interface Failure {
  code: string;
  message: string;
  cause?: unknown;
}

/** Runs every data set of a case. Returns `undefined` if all are right. */
export async function runCase(
  testCase: Case,
  { check = false, tiles, ipus = 1, transforms = true }: Machine = {},
): Promise<Failure | undefined> {
  const { model, dataSets } = await testCase.load();
  const { warning } = testCase;
  const warnings: string[] = [];
  let session: InferenceSession | undefined;
  try {
    const target = Target.createIPUTarget(ipus, "ipu2", { tilesPerIPU: tiles });
    const switches = { [SWITCHES]: { optimises: transforms, verifies: true } };
    session = new InferenceSession({
      fnModel: model,
      target,
      engineOptions: { check },
      onWarning: (message) => warnings.push(message),
      ...switches,
    });
    for (const { feeds, expected } of dataSets) {
      const message = firstDifference(session.run(feeds), expected, testCase.tolerance);
      if (message) return { code: "wrong-output", message };
    }
    if (warning && !warnings.some((message) => message.includes(warning)))
      return { code: "no-warning", message: `no warning says "${warning}"` };
    return undefined;
  } catch (cause) {
    // The sanitizer stops at what an unchecked run only warns of.
    const said = cause instanceof PoplarError ? `${cause.code.replaceAll("-", " ")} ${cause.message}` : "";
    if (check && warning && said.includes(warning)) return undefined;
    return {
      code: cause instanceof PoplarError ? cause.code : "crash",
      message: (cause as Error).message,
      cause,
    };
  } finally {
    session?.dispose();
  }
}
