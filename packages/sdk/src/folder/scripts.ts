/** The files that let a shell, Make and CMake find the SDK. */
import { versionString } from "@emu/poplar";
import { LIBRARY_FILE } from "./compile.js";

/** These are empty archives: one shared library holds everything, so that a program and its plug-ins share a server. */
export const ARCHIVES = [
  "poputil",
  "popops",
  "poplin",
  "popnn",
  "poprand",
  "popfloat",
  "popsparse",
  "gcl",
  "popdist",
  "pvti",
];

/** Starts each script, and tells an SDK folder from any other. */
export const MARK = "# Written by `emu sdk`.";

const quote = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** The folders to put first on each search path. `CPATH` is left alone, since its headers would hide the codelets'. */
const PATHS = {
  PATH: "/bin",
  CPLUS_INCLUDE_PATH: "/include",
  LIBRARY_PATH: "/lib",
  LD_LIBRARY_PATH: "/lib",
  CMAKE_PREFIX_PATH: "",
  PYTHONPATH: "/python",
};

/** `needed` are the files that the SDK cannot work without. */
export function enableScript(folder: string, needed: readonly string[]): string {
  const advice = `is gone, so this SDK is stale. Run: emu sdk ${quote(folder)}`;
  const prepend = ([name, suffix]: [string, string]): string =>
    `case "\${${name}-}:" in "$POPLAR_SDK_ENABLED${suffix}:"*) ;; *) export ${name}="$POPLAR_SDK_ENABLED${suffix}\${${name}:+:$${name}}" ;; esac`;
  return `${MARK} Source this file to build and run Poplar and PopART programs on the emulator.
for emu_file in ${needed.map(quote).join(" ")}; do
  if [ ! -e "$emu_file" ]; then
    printf '%s\\n' "error [stale-sdk]: $emu_file "${quote(advice)} >&2
    unset emu_file
    return 1
  fi
done
unset emu_file
export POPLAR_SDK_ENABLED=${quote(folder)}
export POPLAR_ROOT="$POPLAR_SDK_ENABLED"
${Object.entries(PATHS).map(prepend).join("\n")}
`;
}

/** A command that runs `words`, and then its own arguments. */
export function commandScript(words: readonly string[]): string {
  return `#!/bin/sh\n${MARK}\nexec ${words.map(quote).join(" ")} "$@"\n`;
}

/** Lets `find_package` ask for any release of Poplar up to the one that is emulated. */
export const CMAKE_VERSION = `${MARK}
set(PACKAGE_VERSION "${versionString().split(" ")[0]}")
if(NOT PACKAGE_FIND_VERSION VERSION_GREATER PACKAGE_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
if(PACKAGE_FIND_VERSION VERSION_EQUAL PACKAGE_VERSION)
  set(PACKAGE_VERSION_EXACT TRUE)
endif()
`;

/** One text serves as each CMake package, so that whichever is found first brings every target. */
export const CMAKE_PACKAGE = `${MARK}
get_filename_component(POPLAR_INSTALL_DIR "\${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(POPLAR_INCLUDE_DIR "\${POPLAR_INSTALL_DIR}/include")
set(POPC_EXECUTABLE "\${POPLAR_INSTALL_DIR}/bin/popc")
foreach(emu_library poplar ${ARCHIVES.join(" ")})
  if(NOT TARGET \${emu_library})
    add_library(\${emu_library} SHARED IMPORTED)
    set_target_properties(\${emu_library} PROPERTIES
      IMPORTED_LOCATION "\${POPLAR_INSTALL_DIR}/lib/${LIBRARY_FILE}"
      INTERFACE_INCLUDE_DIRECTORIES "\${POPLAR_INCLUDE_DIR}")
  endif()
endforeach()
`;
