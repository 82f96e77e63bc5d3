/** How the builder's debug contexts travel: as JSON in the model's metadata, where other tools ignore them. */
import { DebugContext, DebugInfo, type ProfileValue, type SourceLocation } from "@emu/poplar";
import { getOrCreate, nodeModule, nodeProcess, show } from "@emu/poplar/internal";

export const DEBUG_KEY = "emu.debug";
const VERSION = 1;
const MAX_DEPTH = 256;

interface StoredContext extends SourceLocation {
  /** The index of an earlier context. */
  readonly parent?: number;
  readonly layer: string;
  readonly name: string;
  readonly values: Readonly<Record<string, ProfileValue>>;
}

interface Stored {
  readonly version: number;
  readonly contexts: readonly StoredContext[];
  /** Each tensor, with the index of the call that made it. */
  readonly tensors: readonly (readonly [string, number])[];
}

/** A model is passed around, so it must not hold the folders of its author's machine. */
function relativePath(file: string): string {
  if (!nodeProcess || file === "") return file;
  const path = nodeModule("node:path", "Saving a model");
  if (!path.isAbsolute(file)) return file;
  try {
    const relative = path.relative(nodeProcess.cwd(), file);
    return path.isAbsolute(relative) ? path.basename(file) : relative.replaceAll(path.sep, "/");
  } catch {
    // The working folder has been removed.
    return path.basename(file);
  }
}

export function writeCalls(calls: ReadonlyMap<string, DebugInfo>): string {
  const contexts: StoredContext[] = [];
  const indices = new Map<DebugInfo, number>();
  const indexOf = (info: DebugInfo): number =>
    getOrCreate(indices, info, () => {
      const { layer, name, location, values } = info;
      const parent = info.parent && indexOf(info.parent);
      return (
        contexts.push({
          parent,
          layer,
          name,
          file: relativePath(location.file),
          line: location.line,
          values: Object.fromEntries(values),
        }) - 1
      );
    });
  const tensors = [...calls].map(([tensor, info]) => [tensor, indexOf(info)] as const);
  return JSON.stringify({ version: VERSION, contexts, tensors } satisfies Stored);
}

function isShallow(value: unknown, depth = 0): boolean {
  return (
    typeof value !== "object" ||
    value === null ||
    (depth < 16 && Object.values(value).every((item) => isShallow(item, depth + 1)))
  );
}

function restore({ version, contexts, tensors }: Stored): Map<string, DebugInfo> {
  if (version !== VERSION)
    throw new Error(`it has version ${show(version)}, and this release reads ${VERSION}`);
  const infos: DebugInfo[] = [];
  const depths: number[] = [];
  for (const { parent = -1, layer, name, file, line, values } of contexts) {
    depths.push(1 + (depths[parent] ?? 0));
    if (
      ![layer, name, file].every((text) => typeof text === "string") ||
      !Number.isInteger(line) ||
      /\p{Cc}/u.test(file) ||
      !isShallow(values) ||
      depths[infos.length] > MAX_DEPTH
    )
      throw new Error(`context ${infos.length} is damaged`);
    const info = new DebugInfo(new DebugContext(infos[parent] ?? "", name, { file, line }), layer);
    for (const [key, value] of Object.entries(values)) info.setValue(key, value);
    infos.push(info);
  }
  return new Map(
    tensors
      .map(([tensor, index]) => [tensor, infos[index]] as const)
      .filter(([, info]) => info instanceof DebugInfo),
  );
}

/** The builder call that made each tensor. A model runs without them, so damage is only worth a warning. */
export function readCalls(
  metadata: ReadonlyMap<string, string>,
  warn: (message: string) => void,
): Map<string, DebugInfo> {
  const text = metadata.get(DEBUG_KEY);
  try {
    if (text !== undefined) return restore(JSON.parse(text));
  } catch (error) {
    warn(
      `The model's debug information is ignored: ${error instanceof SyntaxError ? "it is not JSON" : (error as Error).message}.`,
    );
  }
  return new Map();
}
