import { PoplarError, type Profile } from "@emu/poplar";
import { printable, show } from "@emu/poplar/internal";
import { checkProfile } from "./check.js";

/** Windows' shells write UTF-16. JSON starts with an ASCII character, so that shows even with no byte-order mark. */
function decode(bytes: Uint8Array): string {
  const [first, second] = bytes;
  if ((first === 0xfe && second === 0xff) || first === 0) return new TextDecoder("utf-16be").decode(bytes);
  return new TextDecoder((first === 0xff && second === 0xfe) || second === 0 ? "utf-16le" : "utf-8").decode(
    bytes,
  );
}

function describeSyntaxError(json: string, { message }: Error): string {
  if (json === "") return "is empty. Write the profile again.";
  if (!json.startsWith("{"))
    return "is not a profile: it is not a JSON object. Make one with emu run --profile.";
  const position = Number(/position (\d+)/.exec(message)?.[1]);
  if (position >= json.length || /end of (JSON|data)|Unterminated string/i.test(message))
    return `is truncated: it ends after ${json.length} characters, in the middle of its JSON. Write or copy it again.`;
  return `is not valid JSON (${printable(message)}). Write the profile again.`;
}

/**
 * Reads and checks a profile's JSON. Throws `invalid-profile` or `unsupported-version`, with `fileName` in the
 * message.
 */
export function parseProfile(contents: string | Uint8Array, fileName?: string): Profile {
  if (typeof contents !== "string" && !(contents instanceof Uint8Array))
    throw new PoplarError(
      "invalid-argument",
      `parseProfile takes a string or a Uint8Array, not ${show(contents)}.`,
    );
  const what = fileName === undefined ? "The text" : show(fileName);
  // `trim` also drops a byte-order mark.
  const json = (typeof contents === "string" ? contents : decode(contents)).trim();
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch (cause) {
    throw new PoplarError("invalid-profile", `${what} ${describeSyntaxError(json, cause as Error)}`, {
      cause,
    });
  }
  return checkProfile(value, what);
}
