// A rolldown plugin that makes a package check the versions of the others before any of its own code runs.
//
// Node links named imports before it runs anything, so a name that another version lacks would be a SyntaxError, and
// the check would never run. Each named import of an @emu package therefore becomes a namespace import. For the
// same reason poplar exports `./internal/*`: an entry point that only another version has must still resolve.
const NAMED_IMPORT = /^import \{(.*)\} from ("@emu\/[^"]+");$/gm;
const NAMESPACE_IMPORT = /^import \* as \$emu\d+ from "([^"]+)";\s+const \{(.*)\} = \$emu\d+;$/gm;

export function releaseCheck({ name, version }) {
  const check =
    'import { checkRelease as $checkRelease } from "@emu/poplar/internal"; ' +
    `$checkRelease(${JSON.stringify(name)}, ${JSON.stringify(version)}); `;
  return {
    name: "release-check",
    renderChunk(chunk) {
      let count = 0;
      const code = chunk.replace(NAMED_IMPORT, (_, names, source) => {
        const namespace = `$emu${count++}`;
        const bindings = `const {${names.replaceAll(" as ", ": ")}} = ${namespace};`;
        return `${count === 1 ? check : ""}import * as ${namespace} from ${source}; ${bindings}`;
      });
      // No other line moves, so the source map still holds.
      return { code, map: null };
    },
  };
}

/** Restores the named imports of the packages that go into a bundle, so that their unused code can be dropped. */
export function namedImportsExcept(external) {
  return {
    name: "named-imports",
    transform: (code) =>
      code.replace(NAMESPACE_IMPORT, (whole, source, names) =>
        external.includes(source) ? whole : `import {${names.replaceAll(": ", " as ")}} from "${source}";`,
      ),
  };
}
