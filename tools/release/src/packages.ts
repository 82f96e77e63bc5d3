import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY } from "@emu/testing";

/** A published package. */
export interface Package {
  /** Such as `popops`. */
  readonly name: string;
  readonly folder: string;
  /** The other packages that it declares, by short name. */
  readonly layers: readonly string[];
  /** Everything that it may import. */
  readonly declared: readonly string[];
}

/** A package may depend only on those before it. */
export const LOWEST_FIRST = [
  "poplar",
  "popc",
  "popdist",
  "poputil",
  "popops",
  "gcl",
  "poplin",
  "poprand",
  "popnn",
  "popart",
  "report",
  "sdk",
  "cli",
];

const SCOPE = "@emu/";

export const PACKAGES: readonly Package[] = readdirSync(join(REPOSITORY, "packages")).map((name) => {
  const folder = join(REPOSITORY, "packages", name);
  const manifest: Record<string, object | undefined> = JSON.parse(
    readFileSync(join(folder, "package.json"), "utf8"),
  );
  const declared = Object.keys({ ...manifest.peerDependencies, ...manifest.dependencies });
  return {
    name,
    folder,
    declared,
    layers: declared.filter((own) => own.startsWith(SCOPE)).map((own) => own.slice(SCOPE.length)),
  };
});

export interface Source {
  /** From the repository's root, with forward slashes. */
  readonly path: string;
  readonly text: string;
}

const sources = new Map<Package, readonly Source[]>();

function readSources({ name, folder }: Package): Source[] {
  return readdirSync(join(folder, "src"), { recursive: true, encoding: "utf8" })
    .filter((path) => /\.tsx?$/.test(path))
    .map((path) => ({
      path: `packages/${name}/src/${path.replaceAll("\\", "/")}`,
      text: readFileSync(join(folder, "src", path), "utf8"),
    }));
}

/** Each of a package's source files, with its text. */
export function sourcesOf(own: Package): readonly Source[] {
  const read = sources.get(own) ?? readSources(own);
  sources.set(own, read);
  return read;
}
