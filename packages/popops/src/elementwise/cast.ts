import {
  type DebugContextLike,
  FLOAT,
  type Graph,
  INT,
  type Program,
  QUARTER,
  QUARTER_METADATA,
  QuarterMetadata,
  Sequence,
  SIGNED_CHAR,
  Tensor,
  type Type,
  UNSIGNED_CHAR,
  VariableMappingMethod,
} from "@emu/poplar";
import { checkDeviceType, checkMetadata } from "@emu/poplar/internal";
import { duplicate, PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkTensors } from "@emu/poputil/internal";
import {
  Add,
  BitwiseAnd,
  BitwiseXor,
  Cast,
  type Expr,
  Lt,
  Mul,
  Neg,
  PlaceHolder,
  Select,
  Shl,
  Sub,
} from "../expr/index.js";
import { internalExpr } from "../expr/internal.js";
import { applyInto, applyToNew } from "./apply.js";

const { FloatFromBits, FromFloat8, ToFloat8 } = internalExpr;

/** The format and the scale in a byte of quarter metadata, which is read as a signed char. */
function readMetadata(byte: Expr): { isF143: Expr; scale: Expr } {
  return { isF143: Lt(byte, 0), scale: Sub(BitwiseXor(BitwiseAnd(Cast(byte, INT), 0x3f), 0x20), 0x20) };
}

function powerOfTwo(exponent: Expr): Expr {
  return FloatFromBits(Shl(Add(exponent, 127), 23));
}

/** The expression for a cast, and its inputs. Quarters are bits in it; `metadata` is the result's, if it is one. */
function conversion(src: Tensor, type: Type, metadata: Tensor | undefined): [Expr, Tensor[]] {
  const inputs: Tensor[] = [];
  const read = (tensor: Tensor): Expr => PlaceHolder(inputs.push(tensor));
  const formatOf = (byte: Tensor): ReturnType<typeof readMetadata> =>
    readMetadata(read(byte.reshape([]).reinterpret(SIGNED_CHAR)));
  let value = read(src.hasMetadata() ? src.reinterpret(UNSIGNED_CHAR) : src);
  if (src.hasMetadata()) {
    const { isF143, scale } = formatOf(src.getMetadata());
    value = Mul(
      Select(FromFloat8(value, "e4m3fnuz"), FromFloat8(value, "e5m2fnuz"), isF143),
      powerOfTwo(scale),
    );
  }
  if (!metadata) return [Cast(value, type), inputs];
  const { isF143, scale } = formatOf(metadata);
  const scaled = Mul(Cast(value, FLOAT), powerOfTwo(Neg(scale)));
  return [Select(ToFloat8(scaled, "e4m3fnuz", false), ToFloat8(scaled, "e5m2fnuz", false), isF143), inputs];
}

function castToQuarter(
  graph: Graph,
  src: Tensor,
  given: Tensor | QuarterMetadata,
  prog: Sequence,
  debugContext: DebugContextLike | undefined,
): Tensor {
  if (!(given instanceof QuarterMetadata))
    checkTensors("cast", graph, { metadata: checkMetadata("cast", given) });
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "cast", {
    src,
    dstType: QUARTER,
    metadata: given,
  });
  let metadata: Tensor;
  if (given instanceof QuarterMetadata) {
    metadata = graph.addVariable(QUARTER_METADATA, [], VariableMappingMethod.LINEAR, debug.child("metadata"));
    graph.setInitialValue(metadata, given.getBinary());
  } else metadata = duplicate(graph, given, prog, debug.child("metadata"));
  const bits = applyToNew(
    { api: "cast", graph, prog, args: {}, debugContext: debug },
    ...conversion(src, QUARTER, metadata),
  );
  return debug.addOutput(bits.reinterpret(QUARTER, metadata));
}

/**
 * A copy of `src` in another type. Floats truncate and saturate to integers, with 0 for NaN; integers wrap.
 * A value that is too large for a quarter becomes NaN.
 */
export function cast(
  graph: Graph,
  src: Tensor,
  dstType: Type,
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor;
/** A copy of `src` as quarters, with the format and scale of `metadata`. */
export function cast(
  graph: Graph,
  src: Tensor,
  dstType: Type,
  metadata: Tensor | QuarterMetadata,
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor;
/** A program that casts `src` into `dst`. */
export function cast(graph: Graph, src: Tensor, dst: Tensor, debugContext?: DebugContextLike): Program;
export function cast(graph: Graph, src: Tensor, to: Type | Tensor, ...rest: unknown[]): Tensor | Program {
  if (to instanceof Tensor) {
    const program = new Sequence();
    castWithOutput(graph, src, to, program, rest[0] as DebugContextLike | undefined);
    return program;
  }
  const hasMetadata = rest[0] instanceof Tensor || rest[0] instanceof QuarterMetadata;
  const metadata = hasMetadata ? (rest.shift() as Tensor | QuarterMetadata) : new QuarterMetadata();
  const [prog, debugContext] = rest as [Sequence, DebugContextLike?];
  checkCall("cast", graph, { src }, prog);
  if (checkDeviceType("cast's type", to) === QUARTER)
    return castToQuarter(graph, src, metadata, prog, debugContext);
  return applyToNew(
    { api: "cast", graph, prog, args: { src, dstType: to }, debugContext },
    ...conversion(src, to, undefined),
  );
}

/** `cast`, into `dst`, which has as many elements. A quarter `dst` keeps its metadata. */
export function castWithOutput(
  graph: Graph,
  src: Tensor,
  dst: Tensor,
  prog: Sequence,
  debugContext?: DebugContextLike,
): void {
  const api = "castWithOutput";
  checkCall(api, graph, { src, dst }, prog);
  const shaped = src.numElements() === dst.numElements() ? src.reshape(dst.shape()) : src;
  const metadata = dst.hasMetadata() ? dst.getMetadata() : undefined;
  applyInto(
    { api, graph, prog, args: { src, dst }, debugContext },
    ...conversion(shaped, dst.elementType(), metadata),
    metadata ? dst.reinterpret(UNSIGNED_CHAR) : dst,
  );
}
