/** What compiling makes, and the file that holds it: a line that names the format, a line with a digest, then JSON. */
import { PoplarError } from "@emu/poplar";
import { nodeModule } from "@emu/poplar/internal";
import type { CodeletBinary, CompiledCodelet } from "@emu/poplar/internal/codelet";
import type { VertexDescription } from "./describe.js";

/** A file of version 1 has only the description. */
export type CompiledVertex = VertexDescription &
  Pick<CompiledCodelet, "isCounted" | "stackBytes" | "refusal">;

export interface CodeletObject extends CodeletBinary {
  readonly vertices: readonly CompiledVertex[];
  readonly scratchBytes: number;
  readonly warnings: string;
}

const MAGIC = "emu codelets ";
/** Rises whenever the code's contract with the engine changes. Every lower version must still load. */
const VERSION = 2;
export const FORMAT = `${MAGIC}${VERSION}`;

export function digest(text: string): string {
  return nodeModule("node:crypto", "Reading or writing compiled codelets")
    .createHash("sha256")
    .update(text)
    .digest("hex");
}

export function encodeObject(object: CodeletObject): string {
  const [fast, checked] = [object.fast, object.checked].map((bytes) => Buffer.from(bytes).toString("base64"));
  const json = JSON.stringify({ ...object, fast, checked });
  return `${FORMAT}\n${digest(json)}\n${json}\n`;
}

/** `what` names the file, for a message. */
export function decodeObject(text: string, what: string): CodeletObject {
  const [format, sum, json = ""] = text.split(/\r?\n/);
  const invalid = (problem: string): PoplarError =>
    new PoplarError("invalid-codelets", `${what} ${problem}. Make it again with emu popc.`);
  if (!format.startsWith(MAGIC)) throw invalid("does not hold codelets that were compiled for this emulator");
  const version = Number(format.slice(MAGIC.length));
  if (!(Number.isInteger(version) && version >= 1 && version <= VERSION))
    throw invalid("was made by another version of the emulator");
  if (sum !== digest(json)) throw invalid("is damaged");
  const object = JSON.parse(json);
  return {
    ...object,
    fast: Buffer.from(object.fast, "base64"),
    checked: Buffer.from(object.checked, "base64"),
  };
}
