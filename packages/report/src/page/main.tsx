import type { Profile } from "@emu/poplar";
import { render } from "preact";
import { App } from "./app.js";
import { analyse } from "./report.js";

async function readProfile({ type, text }: HTMLScriptElement): Promise<Profile> {
  if (type === "application/json") return JSON.parse(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const root = document.getElementById("app") as HTMLElement;
readProfile(document.getElementById("profile") as HTMLScriptElement).then(
  (profile) => render(<App report={analyse(profile)} />, root),
  (error) => render(<p role="alert">This report is damaged ({String(error)}). Write it again.</p>, root),
);
