import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The Chromium on PATH. Tests that need it skip without it. */
export function findChromium(): string | undefined {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const folders = (process.env.PATH ?? "").split(delimiter);
  return folders
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find((path) => existsSync(path));
}
