/** What the tests of both browsers need. */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, expect } from "vitest";
import { renderHtml } from "../src/index.js";

export const soon = (get) => expect.poll(get, { timeout: 20_000, interval: 10 });

/** Returns a function that writes a page, or a profile's page, to a new file and gives its URL. */
export function useFiles() {
  let folder: string | undefined;
  let files = 0;
  afterAll(() => folder && rmSync(folder, { recursive: true }));
  return (profile, title = "model") => {
    folder ??= mkdtempSync(join(tmpdir(), "emu-page-"));
    const file = join(folder, `${files++}.html`);
    writeFileSync(file, typeof profile === "string" ? profile : renderHtml(profile, { title }));
    return pathToFileURL(file).href;
  };
}
