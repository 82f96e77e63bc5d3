// A program that was written against a release keeps working. Mend the change, never the fixtures.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runCli } from "@emu/cli";
import { describe, expect, test } from "vitest";
import { findBreaks } from "../src/compatibility/breaks.js";
import { findHelpBreaks } from "../src/compatibility/help.js";
import { PACKAGES, sourcesOf } from "../src/packages.js";
import { RELEASES } from "../src/releases.js";

// api.test.ts holds these to the built packages.
const today = Object.fromEntries(
  PACKAGES.map(({ name, folder }) => [name, readFileSync(join(folder, "api.txt"), "utf8")]),
);

async function helpOf(command) {
  let text = "";
  const sink = { write: (written) => (text += written) };
  await runCli(command === "emu" ? ["--help"] : [command, "--help"], { stdout: sink, stderr: sink });
  return text;
}

describe.each(RELEASES)("of release $version", ({ listings, help, errorCodes }) => {
  test("no line of an api.txt has lost its meaning", () => expect(findBreaks(listings, today)).toEqual([]));

  test.each(Object.keys(help))("the command %s takes what it took", async (command) =>
    expect(findHelpBreaks(help[command], await helpOf(command))).toEqual([]),
  );

  // errors.test.ts holds the manual to the source.
  test("every error code is still in use", () => {
    const sources = PACKAGES.flatMap(sourcesOf);
    expect(errorCodes.filter((code) => !sources.some(({ text }) => text.includes(`"${code}"`)))).toEqual([]);
  });
});
