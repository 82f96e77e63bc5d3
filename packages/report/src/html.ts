import type { Profile } from "@emu/poplar";
import { nodeModule, nodeProcess, option, parseOptions } from "@emu/poplar/internal";
import { SCRIPT, STYLE } from "#page-bundle";
import { checkProfile } from "./read/check.js";

/** How `renderHtml` labels its page. */
export interface HtmlOptions {
  /** The page's heading, such as the model's name. */
  readonly title?: string;
}

/** A longer profile is compressed, where Node's zlib is at hand. */
const MAX_PLAIN_CHARACTERS = 2 ** 20;
const POLICY = "connect-src 'none'; img-src data:; font-src 'none'; frame-src 'none'; form-action 'none'";
/** Comes before all that is long, and stays until the script at the very end has run. */
const WHILE_LOADING =
  "Loading the report. If this text stays, the file is cut short or JavaScript is off. Copy the file again, or write it again.";

function embed(profile: Profile): string {
  const json = JSON.stringify(profile);
  if (json.length <= MAX_PLAIN_CHARACTERS || !nodeProcess)
    // With no "<", no name can end the element or open a comment in it.
    return `<script id="profile" type="application/json">${json.replaceAll("<", "\\u003c")}</script>`;
  const packed = nodeModule("node:zlib", "Compressing a report").gzipSync(json, { level: 4 });
  return `<script id="profile" type="application/gzip">${packed.toString("base64")}</script>`;
}

/** A profile as one HTML page that needs no other file and no network. */
export function renderHtml(profile: Profile, options?: HtmlOptions): string {
  const { title } = parseOptions("renderHtml", options, { title: option.text("IPU profile") });
  checkProfile(profile, "The profile to render");
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<link rel="icon" href="data:,">
<title>${title.replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`)}</title>
</head>
<body>
<div id="app"><p role="status">${WHILE_LOADING}</p></div>
<style>${STYLE}</style>
${embed(profile)}
<script type="module">${SCRIPT}</script>
</body>
</html>
`;
}
