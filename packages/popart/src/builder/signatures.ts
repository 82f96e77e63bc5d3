/** The parameters of PopART's operator methods, which take attributes by position too. Python's are generated from these. */
import { GRAPHCORE_DOMAIN, ONNX_DOMAIN } from "../ir/model.js";
import type { AttributeSpec } from "../opx/attributes.js";
import { boundsOf, type StatedSignature } from "../opx/definition.js";
import { listOperators, type Operator } from "../registry.js";
import { methodOf } from "./methods.js";

export interface Parameter {
  readonly keyword: string;
  /** An attribute's name; or `args`, `num_outputs` or `debugContext`. */
  readonly key: string;
  readonly isRequired: boolean;
  readonly spec: AttributeSpec | undefined;
}

export interface MethodSignature {
  readonly name: string;
  /** The method of `aiOnnx` or `aiGraphcore` that does the work. */
  readonly api: string;
  readonly type: string;
  readonly parameters: readonly Parameter[];
  readonly returns: "none" | "one" | "list";
}

/** The opsets for which PopART has methods. */
export const POPART_OPSETS = { [ONNX_DOMAIN]: [6, 7, 8, 9, 10, 11], [GRAPHCORE_DOMAIN]: [1] } as const;

/**
 * An operator's definition has the attributes of all its versions. These are the ones that opsets 6 to 11 do not all
 * have, with the first and the last that do.
 */
const LIFETIMES: Readonly<Record<string, readonly [first: number, last: number]>> = {
  broadcast: [6, 6],
  is_test: [6, 6],
  output_sequence: [6, 6],
  height_scale: [6, 6],
  width_scale: [6, 6],
  spatial: [6, 8],
  scales: [7, 8],
  count_include_pad: [7, 11],
  directions: [8, 8],
  storage_order: [8, 11],
  scan_input_axes: [9, 11],
  scan_input_directions: [9, 11],
  scan_output_axes: [9, 11],
  scan_output_directions: [9, 11],
  ceil_mode: [10, 11],
  "MaxPool.dilations": [10, 11],
  "Clip.min": [6, 10],
  "Clip.max": [6, 10],
  "Pad.value": [6, 10],
  "DepthToSpace.mode": [11, 11],
  "TopK.largest": [11, 11],
  "TopK.sorted": [11, 11],
  "Resize.coordinate_transformation_mode": [11, 11],
  cubic_coeff_a: [11, 11],
  exclude_outside: [11, 11],
  extrapolation_value: [11, 11],
  nearest_mode: [11, 11],
};

/** Those that none of the six has, and `auto_pad`, which PopART leaves out. */
const ABSENT = new Set(
  `auto_pad allowzero antialias batch_dims block_size keep_aspect_ratio_policy layout noop_with_empty_axes num_outputs
  output_dtype paddings precision reduction round_mode saturate select_last_index sparse_value stash_type training_mode
  value_float value_floats value_int value_ints AveragePool.dilations DequantizeLinear.axis Dropout.seed LpPool.ceil_mode
  LpPool.dilations Pad.axes QuantizeLinear.axis Resize.axes RoiAlign.coordinate_transformation_mode Shape.end Shape.start
  Slice.steps SpaceToDepth.mode`.split(/\s+/),
);

/** Required in those opsets, though not in all. */
const REQUIRED = new Set(
  `Concat.axis Constant.value ConstantOfShape.value Pad.pads Upsample.height_scale Upsample.scales
  Upsample.width_scale`.split(/\s+/),
);

/** Python reserves the names of these. */
const LOGICAL = ["And", "If", "Not", "Or", "Xor"];

function hasAttribute({ type, definition }: Operator, name: string, opset: number): boolean {
  const { attributes = {} } = definition;
  // Before opset 7, `axis` said where to broadcast.
  const key = name === "axis" && "broadcast" in attributes ? "broadcast" : name;
  const [first, last] = LIFETIMES[`${type}.${key}`] ?? LIFETIMES[key] ?? [opset, opset];
  const isInput = opset >= (attributes[name].rules.input?.since ?? Infinity);
  return opset >= first && opset <= last && !isInput && !ABSENT.has(name) && !ABSENT.has(`${type}.${name}`);
}

/** ONNX's attributes are in alphabetical order. */
function onnxSignature(operator: Operator, opset: number): StatedSignature & { attributes: string[] } {
  const { type, definition } = operator;
  const attributes = Object.keys(definition.attributes ?? {})
    .filter((name) => hasAttribute(operator, name, opset))
    .sort();
  const name = LOGICAL.includes(type) ? `logical_${type.toLowerCase()}` : undefined;
  if (type === "Constant" && opset >= 11) attributes.push("is_value_sparse");
  if (type === "TfIdfVectorizer") attributes.splice(-1, 0, "pool_strings");
  const parameters = type === "If" ? ["num_outputs", ...attributes, "name:debugContext"] : undefined;
  return { name, parameters, attributes };
}

function signatureOf(
  operator: Operator,
  opset: number,
  stated = operator.definition.signature,
): MethodSignature {
  const { domain, type, definition } = operator;
  const schema = definition.attributes ?? {};
  const { name, parameters, attributes } =
    domain === ONNX_DOMAIN
      ? onnxSignature(operator, opset)
      : {
          ...stated,
          attributes: Object.keys(schema).filter(
            (key) => !("broadcast" in schema) || !/^(axis|broadcast)$/.test(key),
          ),
        };
  const { api, isSingle } = methodOf(type, definition);
  const [least, most] = type === "MaxPool" && opset < 8 ? [1, 1] : boundsOf(definition.outputs);
  const returns = most === 0 ? "none" : isSingle || most === 1 ? "one" : "list";
  const isRequired = (key: string): boolean =>
    key === "args" ||
    key === "num_outputs" ||
    schema[key]?.rules.required === true ||
    (domain === ONNX_DOMAIN && REQUIRED.has(`${type}.${key}`));
  const own = parameters ?? [
    ...(returns === "list" && least < most ? ["num_outputs"] : []),
    ...attributes.filter(isRequired),
    ...attributes.filter((key) => !isRequired(key)),
  ];
  const all = [
    ...(boundsOf(definition.inputs)[1] > 0 ? ["args"] : []),
    ...own,
    ...(own.some((each) => each.endsWith("debugContext")) ? [] : ["debugContext"]),
  ];
  return {
    name: name ?? api,
    api,
    type,
    returns,
    parameters: all.map((each) => {
      const [keyword, key = keyword] = each.split(":");
      // An operator that can do without inputs and attributes is called with nothing.
      const mayBeEmpty = key === "args" && boundsOf(definition.inputs)[0] === 0 && own.length === 0;
      return { keyword, key, isRequired: isRequired(key) && !mayBeEmpty, spec: schema[key] };
    }),
  };
}

/** A method for each of our operators that the opset has, by name. */
export function listSignatures(domain: keyof typeof POPART_OPSETS, opset: number): MethodSignature[] {
  const operators = listOperators().filter(
    (operator) => operator.domain === domain && operator.version <= opset && !operator.definition.custom,
  );
  // The newest version of each comes first.
  return operators
    .filter(({ type }, i) => operators.findIndex((other) => other.type === type) === i)
    .flatMap((operator) => {
      const also = operator.definition.signature?.also;
      return [signatureOf(operator, opset), ...(also ? [signatureOf(operator, opset, also)] : [])];
    })
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}
