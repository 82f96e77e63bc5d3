/** How a node's products are planned: by the session's options, unless the node has its own. */
import { type Option, option } from "@emu/poplar/internal";
import type { PlanOptions } from "@emu/poplin";
import type { Attribute } from "../ir/model.js";
import type { Opx } from "./opx.js";

/** A session's options for each kind of product. */
export type SessionPlanOptions = Readonly<Partial<Record<"matmul" | "convolution" | "lstm", PlanOptions>>>;

const partialsType = option.oneOf("float", "half");

/** PopART takes a partials type in any case. */
export const PARTIALS_TYPE: Option<"float" | "half"> = {
  ...partialsType,
  parse: (value) => partialsType.parse(String(value).toLowerCase()),
};

/** The attributes in which PopART's Builder saves a node's options, and the option that each sets. */
export const NODE_OPTIONS = {
  __partials_type: { key: "partialsType", option: PARTIALS_TYPE },
  __available_memory: { key: "availableMemoryProportion", option: option.number(0.6, 0, 1) },
} as const;

export type NodeOption = keyof typeof NODE_OPTIONS;

/** `undefined` unless the attribute holds a value that the option allows. A convolution's may be a list of one. */
export function readNodeOption(
  name: NodeOption,
  attribute: Attribute | undefined,
): string | number | undefined {
  const [value] = [attribute?.value].flat();
  return NODE_OPTIONS[name].option.parse(typeof value === "bigint" ? Number(value) : value);
}

export function planOptionsOf({ devicex }: Opx<unknown>, kind: keyof SessionPlanOptions): PlanOptions {
  const own = Object.entries(NODE_OPTIONS).flatMap(([name, { key }]) => {
    const value = readNodeOption(name as NodeOption, devicex.node.attributes.get(name));
    return value === undefined ? [] : [[key, value]];
  });
  return { ...devicex.planOptions?.[kind], ...Object.fromEntries(own) };
}
