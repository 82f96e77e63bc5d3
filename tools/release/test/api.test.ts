import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { listApis } from "../src/api.js";

describe.each(listApis())("$package.name", ({ path, text, undocumented }) => {
  test("exports what api.txt lists; `pnpm api` updates it", () =>
    expect(text).toBe(readFileSync(path, "utf8")));
  test("has a doc comment on every export", () => expect(undocumented).toEqual([]));
});
