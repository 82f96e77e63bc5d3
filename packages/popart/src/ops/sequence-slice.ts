import { INT, type Sequence, type Tensor, UNSIGNED_INT } from "@emu/poplar";
import { sequenceSlice } from "@emu/popops";
import { GRAPHCORE_DOMAIN } from "../ir/model.js";
import { type AttributesOf, attr } from "../opx/attributes.js";
import { defineOp } from "../opx/definition.js";
import type { Devicex } from "../opx/devicex.js";
import type { Backward, Gradients } from "../opx/gradient.js";
import type { Op } from "../opx/op.js";
import { Opx } from "../opx/opx.js";
import { counted, reshaped, sliced } from "../opx/shorthands.js";
import { Literal } from "../tensors/literal.js";
import { gatheredBack } from "./indexing/gather-scatter.js";

const IN = { source: 0, destination: 1, n: 2, sourceOffset: 3, destOffset: 4 } as const;

const attributes = { zeroUnused: attr.int(0) };
type SequenceSliceAttributes = AttributesOf<typeof attributes>;

/** A count or an offset as the library takes it. Many exporters have no unsigned type. */
export function asUnsigned(tensor: Tensor): Tensor {
  return tensor.elementType() === INT ? tensor.reinterpret(UNSIGNED_INT) : tensor;
}

function growSequenceSlice(opx: Opx<SequenceSliceAttributes>, prog: Sequence, destination: Tensor): void {
  const [n, sourceOffset, destOffset] = [IN.n, IN.sourceOffset, IN.destOffset].map((index) =>
    asUnsigned(opx.getInTensor(index)),
  );
  const source = opx.getInTensor(IN.source);
  sequenceSlice(
    opx.graph(),
    source,
    destination,
    n,
    sourceOffset,
    destOffset,
    opx.attrs.zeroUnused !== 0,
    prog,
    opx.debugContext(),
  );
  opx.setOutTensor(0, destination, opx.inType(IN.destination));
}

/** Grows ai.graphcore's SequenceSlice into a new tensor. */
export class SequenceSliceOpx extends Opx<SequenceSliceAttributes> {
  constructor(op: Op<SequenceSliceAttributes>, devicex: Devicex) {
    super(op, devicex);
    this.verifyOp("SequenceSlice");
  }

  grow(prog: Sequence): void {
    // What is about to be zeroed need not be copied, or even be on the tiles.
    const destination = this.attrs.zeroUnused
      ? this.addVariable(this.inType(IN.destination), this.inShape(IN.destination), "destination")
      : this.cloneNcopy(prog, this.getInTensor(IN.destination));
    growSequenceSlice(this, prog, destination);
  }
}

/** Grows SequenceSlice into its destination. It is picked when nothing else, the source included, reads that. */
export class SequenceSliceInplaceOpx extends Opx<SequenceSliceAttributes> {
  constructor(op: Op<SequenceSliceAttributes>, devicex: Devicex) {
    super(op, devicex);
    this.verifyOp("SequenceSliceInplace");
  }

  grow(prog: Sequence): void {
    growSequenceSlice(this, prog, this.getInTensor(IN.destination));
  }
}

/** Slicing back would lose all but one of the reads of a row that several slices share, so the rows are summed instead. */
function gradient({ nodes, attrs, apply, where, x, dy }: Backward<SequenceSliceAttributes>): Gradients {
  const [[spare], [length]] = [x.dims, dy.dims];
  // For each row of the output, its row of the source; or else a spare one.
  const rows = nodes.add({ domain: GRAPHCORE_DOMAIN, type: "SequenceSlice", opset: 1 }, [
    counted(nodes, "int32", spare),
    nodes.constant(Literal.of("int32", [length], [spare])),
    ...nodes.inputs.slice(IN.n),
  ]);
  const sums = gatheredBack(nodes, reshaped(nodes, dy, x.dims.with(0, length)), 0, spare + 1, rows);
  const isKept = reshaped(
    nodes,
    apply("Equal", rows, spare),
    dy.dims.map((size, axis) => (axis === 0 ? size : 1)),
  );
  return [sliced(nodes, sums, 0, spare, 0), !attrs.zeroUnused && where(isKept, dy, 0)];
}

export const sequenceSliceOps = {
  SequenceSlice: defineOp({
    inputs: 5,
    attributes,
    opx: SequenceSliceOpx,
    inplace: { input: IN.destination, opx: SequenceSliceInplaceOpx },
    gradient,
  }),
};
