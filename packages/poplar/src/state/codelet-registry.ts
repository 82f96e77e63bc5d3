import { checkInstance, PoplarError, show } from "../base/errors.js";
import { didYouMean } from "../base/nearest.js";
import { VertexType } from "../vertex/vertex-type.js";
import { register } from "./host-io.js";

/** Several vertex types, such as those of one C++ file. */
export type Codelets = VertexType | Iterable<VertexType>;

/** Spaces in a template's arguments don't matter. */
function bare(name: string): string {
  return String(name).replace(/\s*([<>,])\s*/g, "$1");
}

function adviceFor(path: string): string {
  return /\.gp$/i.test(path)
    ? `Pass loadCodelets(${show(path)}), from @emu/popc. If Graphcore's popc wrote that file, pass compileCodelets of its source.`
    : `Pass compileCodelets(${show(path)}), from @emu/popc.`;
}

/** `api` names the function that was given `codelets`. */
export function vertexTypesOf(api: string, codelets: readonly Codelets[]): VertexType[] {
  const types = codelets.flatMap((entry) => {
    if (typeof entry === "string")
      throw new PoplarError("invalid-argument", `${api} takes vertex types. ${adviceFor(entry)}`);
    return Symbol.iterator in Object(entry) ? [...(entry as Iterable<VertexType>)] : [entry];
  });
  return types.map((entry) => checkInstance("A codelet", entry, VertexType));
}

/** The vertex types that a graph knows by name. */
export class CodeletRegistry {
  readonly #types = new Map<string, VertexType>();

  add(codelets: readonly Codelets[]): void {
    for (const type of vertexTypesOf("addCodelets", codelets)) {
      if (this.find(type.name) !== type) register(this.#types, "vertex type", bare(type.name), type);
    }
  }

  find(name: string): VertexType | undefined {
    return this.#types.get(name) ?? this.#types.get(bare(name));
  }

  get(name: string): VertexType {
    const type = this.find(name);
    if (type) return type;
    const advice = /^pop(?:ops|lin|nn|rand)::/.test(name)
      ? "PopLibs' own vertices are not in the emulator's libraries. Call the operation, or add the vertex's source as a codelet."
      : `Call graph.addCodelets first.${didYouMean(name, this.#types.keys())}`;
    throw new PoplarError("unknown-vertex", `There is no vertex type ${show(name)}. ${advice}`);
  }
}
