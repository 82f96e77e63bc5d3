import { FLOAT, INT, SIGNED_CHAR } from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import fc from "fast-check";
import { ConvParams } from "../src/index.js";
import { FLOAT_TYPES } from "./support.js";

const often = (usual: number, min: number, max: number) =>
  fc.oneof(fc.constant(usual), fc.integer({ min, max }));
const rarely = (usual: number, min: number, max: number) =>
  fc.oneof({ arbitrary: fc.constant(usual), weight: 5 }, fc.integer({ min, max }));

export const anyParams = fc
  .tuple(fc.constantFrom(1, 2, 2, 3), fc.constantFrom(...FLOAT_TYPES, [SIGNED_CHAR, INT, FLOAT] as const))
  .chain(([rank, [input, output, partialsType]]) => {
    const each = <T>(value: fc.Arbitrary<T>) => fc.array(value, { minLength: rank, maxLength: rank });
    const truncation = { truncationLower: each(rarely(0, 0, 1)), truncationUpper: each(rarely(0, 0, 1)) };
    const padding = (value: fc.Arbitrary<number>) => ({
      paddingLower: each(value),
      paddingUpper: each(value),
    });
    const common = { ...truncation, dilation: each(often(1, 1, 3)), flip: each(fc.boolean()) };
    const chans = fc.integer({ min: 1, max: 19 });
    return fc
      .tuple(
        rarely(1, 0, 3),
        each(fc.integer({ min: 2, max: [0, 30, 9, 4][rank] })),
        each(fc.integer({ min: 1, max: rank < 3 ? 4 : 2 })),
        fc.oneof(fc.tuple(chans, chans, often(1, 1, 3)), fc.tuple(fc.constant(1), often(1, 1, 2), chans)),
        fc.record({ ...common, ...padding(often(1, -1, 3)) }),
        fc.record({ ...common, ...padding(rarely(0, 0, 1)) }),
        fc.record({ ...truncation, stride: each(often(1, 1, 3)), ...padding(rarely(0, 0, 2)) }),
      )
      .map(([batch, field, kernel, channels, ...transforms]) => ({
        params: new ConvParams(input, output, batch, field, kernel, ...channels, ...transforms),
        partialsType,
      }));
  })
  .filter(({ params }) =>
    range(params.getNumFieldDims()).every((dim) => {
      const { truncationLower, truncationUpper } = params.outputTransform;
      const outputs = params.getUntransformedOutputSize(dim) - truncationLower[dim] - truncationUpper[dim];
      return (
        outputs > 0 && params.getTruncatedKernelSize(dim) >= 0 && params.getTransformedInputSize(dim) >= 0
      );
    }),
  );

/** Of the input, the weights and the output. */
export function shapesOf(p: ConvParams) {
  return [
    [p.batchSize, p.getNumInputChans(), ...p.inputFieldShape],
    [p.numConvGroups, p.outputChannelsPerConvGroup, p.inputChannelsPerConvGroup, ...p.kernelShape],
    [p.batchSize, p.getNumOutputChans(), ...p.getOutputFieldShape()],
  ];
}
