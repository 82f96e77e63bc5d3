/** Keeps packages of different versions apart: what they share through `/internal` changes in any release. */
import manifest from "../../package.json" with { type: "json" };
import { PoplarError } from "./errors.js";

/** This package's version. */
export const RELEASE: string = manifest.version;

/** Global, since a second version may come with a second copy of this package. */
const LAST_LOADED = Symbol.for("@emu/last-loaded");
/** Each library leaves a hash of its code here as it loads: see tools/bundle.mjs. */
const BUILDS = Symbol.for("emu.builds");
const realm = globalThis as {
  [LAST_LOADED]?: { readonly name: string; readonly version: string };
  [BUILDS]?: Readonly<Record<string, string>>;
};

/** Tells apart the builds of a loaded library that have one version, as the commits between two releases do. */
export function buildOf(name: string): string | undefined {
  return realm[BUILDS]?.[name];
}

/**
 * Throws if a package of another version has been loaded. Every package calls this as it loads: see
 * tools/release-check.mjs. Other releases rely on this signature and on the global's shape, so neither may change.
 */
export function checkRelease(name: string, version: string): void {
  const other = realm[LAST_LOADED];
  if (other && other.version !== version)
    throw new PoplarError(
      "version-mismatch",
      `${name} ${version} cannot work with ${other.name} ${other.version}. ` +
        "Install the same version of every @emu package; `npm ls --all` shows the versions that are there.",
    );
  realm[LAST_LOADED] = { name, version };
}

checkRelease(manifest.name, RELEASE);
