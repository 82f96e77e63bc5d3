/** What may make a model fit, and how a session's options say so. */
import { type OutOfMemoryError, Target } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import type { ValueInfo } from "../ir/model.js";
import { allTypedNodes, type TypedGraph, tensorsReadBy } from "../ir/typed.js";
import { NODE_OPTIONS, type SessionPlanOptions } from "../opx/plan-options.js";
import type { ModelTensor } from "../tensors/model-tensor.js";

const PRODUCTS = { matmul: /^(MatMul|Gemm|Einsum)$/, convolution: /^(Conv|ConvTranspose|FusedConv)$/ };
type Product = keyof typeof PRODUCTS;

/** A lower proportion than this seldom changes a plan. */
const LEAST_PROPORTION = 0.05;

/** Each is there only if it applies, and is not taken yet. */
export interface Remedies {
  /** The kinds of product that sum halves in float. */
  readonly halfPartials: readonly Product[];
  /** A lower memory proportion, and the session option that takes it. */
  readonly proportion: { readonly option: string; readonly value: number } | undefined;
  /** Whether some of the weights or inputs are float32. */
  readonly hasFloats: boolean;
  /** The symbolic dims that could be smaller, with their sizes. */
  readonly dims: ReadonlyMap<string, number>;
  /** All the tiles of an IPU, where the target has fewer. */
  readonly tiles: number | undefined;
  /** For each replica. */
  readonly ipus: number | undefined;
  readonly replicas: number;
}

/** What was compiled. */
export interface Attempt {
  readonly graph: TypedGraph;
  readonly declared: readonly ValueInfo[];
  readonly feeds: readonly (ModelTensor & { readonly name: string })[];
  readonly planOptions: SessionPlanOptions;
  /** Whether the model says itself which IPU each node is on. */
  readonly isPlaced: boolean;
  /** In this process. */
  readonly replicas: number;
}

function symbolicSizes({ declared, feeds }: Attempt): Map<string, number> {
  const sizes = new Map<string, number>();
  for (const { name, dims } of feeds)
    for (const [axis, dim] of declared.find((input) => input.name === name)?.dims?.entries() ?? [])
      if (typeof dim === "string" && dims[axis] > 1) sizes.set(dim, dims[axis]);
  return sizes;
}

export function findRemedies(
  { shortfall, available, profile }: OutOfMemoryError,
  attempt: Attempt,
): Remedies {
  const { graph, planOptions, isPlaced, replicas } = attempt;
  const nodes = allTypedNodes(graph.nodes);
  const sumsHalvesInFloat = (kind: Product): boolean =>
    String(planOptions[kind]?.partialsType) !== "half" &&
    nodes.some(({ op, outputs }) => PRODUCTS[kind].test(op.type) && outputs[0]?.type === "float16");
  // Smaller temporaries cannot help a tile that its weights fill.
  const hasRoom = shortfall.always < available;
  const { product } = shortfall;
  const given = product && planOptions[product]?.availableMemoryProportion;
  const value = Number(given ?? NODE_OPTIONS.__available_memory.option.fallback) / 2;
  const { arch, tilesPerIPU } = profile.target;
  const tiles = Target.createIPUTarget(1, arch).getTilesPerIPU();
  const made = new Set(nodes.flatMap(({ outputs }) => outputs));
  return {
    halfPartials: hasRoom ? (Object.keys(PRODUCTS) as Product[]).filter(sumsHalvesInFloat) : [],
    proportion:
      hasRoom && product && value >= LEAST_PROPORTION ? { option: `${product}Options`, value } : undefined,
    hasFloats: nodes
      .flatMap(tensorsReadBy)
      .some((t) => t.type === "float32" && t.dims.length > 1 && !made.has(t)),
    dims: hasRoom ? symbolicSizes(attempt) : new Map(),
    tiles: tiles > tilesPerIPU ? tiles : undefined,
    ipus: isPlaced ? undefined : shortfall.ipus,
    replicas,
  };
}

const HALF_PARTIALS = {
  matmul: 'partialsTypeMatMuls: "half"',
  convolution: 'convolutionOptions: { partialsType: "half" }',
};

export function sessionAdvice({
  halfPartials,
  proportion,
  hasFloats,
  dims,
  tiles,
  ipus,
  replicas,
}: Remedies): (string | false)[] {
  const sizes = [...dims].map(([name, size]) => `${show(name)} is ${size}`);
  return [
    halfPartials.length > 0 &&
      `Sum products in half: userOptions: { ${halfPartials.map((kind) => HALF_PARTIALS[kind]).join(", ")} }.`,
    proportion !== undefined &&
      `Give products less room: userOptions: { ${proportion.option}: { availableMemoryProportion: ${proportion.value} } }.`,
    hasFloats && "Export the model in float16.",
    sizes.length > 0 && `Feed a smaller batch, or smaller inputs: ${sizes.join(", ")}.`,
    tiles !== undefined && `Use a target with all ${tiles} tiles of each IPU.`,
    ipus !== undefined && `Use a target with more IPUs, such as Target.createIPUTarget(${ipus * replicas}).`,
    'Run it anyway: engineOptions: { "debug.allowOutOfMemory": true }.',
  ];
}
