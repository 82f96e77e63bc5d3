/** What each release left in `fixtures`. */
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { REPOSITORY } from "@emu/testing";

export const FIXTURES = join(REPOSITORY, "tools", "release", "fixtures");

export interface Release {
  readonly version: string;
  /** Each package's `api.txt`, by short name. */
  readonly listings: Readonly<Record<string, string>>;
  /** Each command's `--help`, by name; `emu` is that of the whole program. */
  readonly help: Readonly<Record<string, string>>;
  readonly errorCodes: readonly string[];
}

function textsIn(folder: string): Record<string, string> {
  return Object.fromEntries(
    readdirSync(folder).map((file) => [basename(file, ".txt"), readFileSync(join(folder, file), "utf8")]),
  );
}

export const RELEASES: readonly Release[] = readdirSync(FIXTURES, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name: version }) => ({
    version,
    listings: textsIn(join(FIXTURES, version, "api")),
    help: textsIn(join(FIXTURES, version, "help")),
    errorCodes: readFileSync(join(FIXTURES, version, "error-codes.txt"), "utf8")
      .trim()
      .split("\n"),
  }));
