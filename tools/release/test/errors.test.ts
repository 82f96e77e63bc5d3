import { readFileSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY } from "@emu/testing";
import { expect, test } from "vitest";
import { PACKAGES, sourcesOf } from "../src/packages.js";

test("docs/errors.md lists every error code, and no other", () => {
  const source = PACKAGES.flatMap(sourcesOf)
    .map(({ text }) => text)
    .join("\n");
  const page = readFileSync(join(REPOSITORY, "docs", "errors.md"), "utf8");
  const listed = [...page.matchAll(/^\| `([a-z-]+)` \|/gm)].map((match) => match[1]);
  const thrown = [...source.matchAll(/(?:Error|error|fail|super)\(\s*"([a-z]+(?:-[a-z]+)*)",/g)].map(
    (match) => match[1],
  );
  expect([...new Set(thrown)].filter((code) => !listed.includes(code))).toEqual([]);
  expect(listed.filter((code) => !source.includes(`"${code}"`))).toEqual([]);
});
