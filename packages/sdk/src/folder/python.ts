/** The SDK's Python packages: this package's sources, and two modules that are generated. */
import { join } from "node:path";
import { versionString } from "@emu/poplar";
import { Reply, Request, STALE_SDK_STATUS, Tag } from "../bridge/protocol.js";
import { digestOfPython, PACKAGE_FOLDER, readPython } from "./sources.js";

export const PYTHON_SERVER = join(PACKAGE_FOLDER, "python-server.js");

function classOf(name: string, numbers: Readonly<Record<string, number>>): string {
  const lines = Object.entries(numbers).map(
    ([key, value]) => `    ${key.replace(/^(True|False)$/, "$1_")} = ${value}\n`,
  );
  return `\n\nclass ${name}:\n${lines.join("")}`;
}

function installationModule(folder: string, digest: string): string {
  const constants = {
    NODE: process.execPath,
    SERVER: PYTHON_SERVER,
    FOLDER: folder,
    DIGEST: digest,
    VERSION: versionString(),
    STALE_SDK_STATUS,
  };
  // Python reads JSON's strings as its own.
  const lines = Object.entries(constants).map(([name, value]) => `${name} = ${JSON.stringify(value)}\n`);
  const classes = Object.entries({ Request, Reply, Tag }).map(([name, numbers]) => classOf(name, numbers));
  return `"""Where the emulator is, and the numbers of its protocol. Written by \`emu sdk\`."""\n\n${lines.join("")}${classes.join("")}`;
}

/** The texts of the files in `python` of the SDK in `folder`, by their paths from there. */
export async function pythonFiles(folder: string): Promise<Map<string, string>> {
  const { generateOpsets } = await import("../python/index.js");
  const sources = readPython();
  return new Map([
    ...sources,
    ["popart/_installation.py", installationModule(folder, digestOfPython(sources))],
    ["popart/_opsets.py", generateOpsets()],
  ]);
}
