import type { Profile } from "@emu/poplar";
import { type JSX, render } from "preact";
import { App } from "./app.js";
import { analyse } from "./state/report.js";

async function readProfile({ type, text }: HTMLScriptElement): Promise<Profile> {
  if (type === "application/json") return JSON.parse(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function load(): Promise<JSX.Element> {
  try {
    return (
      <App report={analyse(await readProfile(document.getElementById("profile") as HTMLScriptElement))} />
    );
  } catch (error) {
    return <p role="alert">This report is damaged ({String(error)}). Write it again.</p>;
  }
}

load().then((page) => {
  const root = document.getElementById("app") as HTMLElement;
  root.replaceChildren();
  render(page, root);
});
