// Every link between the repository's pages leads to a file and a heading, and so does each page that the source names.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { REPOSITORY } from "@emu/testing";
import { expect, test } from "vitest";

const read = (path) => readFileSync(join(REPOSITORY, path), "utf8");
const withoutBlocks = (path) => read(path).replace(/^```.*?^```/gms, "");

function filesIn(folder) {
  return readdirSync(join(REPOSITORY, folder), { withFileTypes: true })
    .filter(({ name }) => !/^(\..*|node_modules|dist|CHANGELOG\.md)$/.test(name))
    .flatMap((entry) => (entry.isDirectory() ? filesIn(join(folder, entry.name)) : join(folder, entry.name)));
}
const files = ["README.md", ...["docs", "packages", "tools"].flatMap(filesIn)];

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (path) =>
  [...withoutBlocks(path).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );

function isBroken(target) {
  const [path, anchor] = target.split("#");
  if (!existsSync(join(REPOSITORY, path))) return true;
  return anchor !== undefined && !anchorsOf(path).includes(anchor);
}

test.each(files.filter((path) => path.endsWith(".md")))("the links in %s lead somewhere", (page) => {
  const prose = withoutBlocks(page).replace(/`[^`\n]*`/g, "");
  const targets = [...prose.matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) =>
    link.startsWith("#") ? page + link : join(dirname(page), link),
  );
  expect(targets.filter(isBroken)).toEqual([]);
});

test("the pages that comments and messages name exist", () => {
  const named = files
    .filter((path) => /\.(tsx?|mjs|[ch]pp|py|md)$/.test(path))
    .flatMap((path) => read(path).match(/docs\/[a-z/-]+\.md(#[a-z0-9-]+)?/g) ?? []);
  expect(named).toContain("docs/errors.md");
  expect(named.filter(isBroken)).toEqual([]);
});
