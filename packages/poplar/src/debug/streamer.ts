/** Writes debug contexts to a file, in the layout of Poplar's debug.cbor. */
import { destinationOf } from "../base/destination.js";
import { PoplarError, show } from "../base/errors.js";
import { getOrCreate } from "../base/memo.js";
import { nodeModule, nodeProcess } from "../base/node.js";
import { checkWritable, writeFileWhole } from "../base/write-file.js";
import { encodeCbor } from "./cbor.js";
import type { DebugInfo } from "./debug-info.js";
import type { ProfileValue } from "./profile-value.js";

/** How `DebugInfo.initializeStreamer` encodes its file. */
export const DebugSerializationFormat = { JSON: "JSON", CBOR: "CBOR" } as const;
/** One of `DebugSerializationFormat`'s values. */
export type DebugSerializationFormat = keyof typeof DebugSerializationFormat;

/** While a stream is open, the contexts made so far. They are written at the end, when they have their values. */
export let streamed: DebugInfo[] | undefined;
let destination: { readonly path: string; readonly format: DebugSerializationFormat };

/** Runs `action`, whose contexts belong to a scratch graph and so stay out of the stream. */
export function withoutStreaming<T>(action: () => T): T {
  const open = streamed;
  if (!open) return action();
  streamed = undefined;
  try {
    return action();
  } finally {
    streamed = open;
  }
}

/** Numbers contexts and their ancestors from 1, in the order that they were made. */
export function numberContexts(infos: Iterable<DebugInfo>): Map<DebugInfo, number> {
  const reached = new Set(infos);
  for (const info of reached) if (info.parent) reached.add(info.parent);
  return new Map([...reached].sort((a, b) => a.getId() - b.getId()).map((info, i) => [info, i + 1]));
}

/** Poplar writes a context when its call ends: after its children, and before its next sibling. */
function inOrderOfCompletion(infos: Iterable<DebugInfo>): DebugInfo[] {
  const children = new Map<DebugInfo | undefined, DebugInfo[]>();
  for (const info of infos) getOrCreate(children, info.parent, () => []).push(info);
  const reversed: DebugInfo[] = [];
  const stack = children.get(undefined) ?? [];
  for (let info = stack.pop(); info; info = stack.pop()) {
    reversed.push(info);
    for (const child of children.get(info) ?? []) stack.push(child);
  }
  return reversed.reverse();
}

function write(infos: readonly DebugInfo[]): void {
  const ids = numberContexts(infos);
  const strings = new Map<string, number>();
  const intern = (text: string): number => getOrCreate(strings, text, () => strings.size);
  const contexts = inOrderOfCompletion(ids.keys()).map(
    (info): ProfileValue => ({
      ...Object.fromEntries(info.values),
      id: ids.get(info) as number,
      parentId: (info.parent && ids.get(info.parent)) ?? 0,
      layer: info.layer,
      name: intern(info.name),
      location: {
        fileName: intern(info.location.file),
        functionName: intern(info.functionName),
        lineNumber: info.location.line,
      },
    }),
  );
  const root = { contexts, stringTable: [...strings.keys()] };
  writeFileWhole(destination.path, destination.format === "CBOR" ? encodeCbor(root) : JSON.stringify(root));
}

export function openStream(fileName: string, format: DebugSerializationFormat | undefined): void {
  if (typeof fileName !== "string" || fileName === "")
    throw new PoplarError("invalid-argument", `initializeStreamer takes a file name, not ${show(fileName)}.`);
  if (format !== undefined && !Object.hasOwn(DebugSerializationFormat, format))
    throw new PoplarError(
      "invalid-argument",
      `A debug stream's format is "JSON" or "CBOR", not ${show(format)}.`,
    );
  closeStream();
  const path = nodeModule("node:path", "Streaming debug info").resolve(fileName);
  destination = { path, format: format ?? (fileName.endsWith(".cbor") ? "CBOR" : "JSON") };
  // A path that cannot be written fails now, not at the end. A pipe must get only one document.
  checkWritable(path);
  if (!destinationOf(path).isStream) write([]);
  streamed = [];
  nodeProcess?.once("exit", closeStream);
}

export function closeStream(): void {
  const infos = streamed;
  streamed = undefined;
  nodeProcess?.off("exit", closeStream);
  if (infos) write(infos);
}
