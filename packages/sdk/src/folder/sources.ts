/** The C++ and Python files of this package. */
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { RELEASE } from "@emu/poplar/internal";
import { EXCEPTIONS } from "../bindings/exceptions.js";
import { Reply, Request, Tag } from "../bridge/protocol.js";

export const PACKAGE_FOLDER = dirname(createRequire(import.meta.url).resolve("@emu/sdk/package.json"));

/** Each holds texts, by their paths from the folder of that name. */
export interface Sources {
  readonly include: ReadonlyMap<string, string>;
  readonly client: ReadonlyMap<string, string>;
}

function readFolder(name: string, pattern = /\.[ch]pp$/): Map<string, string> {
  const paths = readdirSync(join(PACKAGE_FOLDER, name), { recursive: true, encoding: "utf8" });
  return new Map(
    paths
      .filter((path) => pattern.test(path))
      .sort()
      .map((path) => [path, readFileSync(join(PACKAGE_FOLDER, name, path), "utf8")]),
  );
}

export function readSources(): Sources {
  return { include: readFolder("include"), client: readFolder("client") };
}

export function readPython(): ReadonlyMap<string, string> {
  return readFolder("python", /\.(py|typed)$/);
}

function digest(...sources: unknown[]): string {
  return createHash("sha256")
    .update(JSON.stringify([RELEASE, Request, Reply, Tag, ...sources]))
    .digest("hex");
}

export function digestOfPython(sources: ReadonlyMap<string, string>): string {
  return digest(...sources);
}

/** A library works only with the server of the release and the sources that the library was built from. */
export function digestOf({ include, client }: Sources): string {
  return digest(EXCEPTIONS, ...include, ...client);
}
