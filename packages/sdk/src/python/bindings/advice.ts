/** What may make a model fit, as a script writes it. */
import type { Remedies } from "@emu/popart/internal";
import { show } from "@emu/poplar/internal";

const HALF_PARTIALS = {
  matmul: 'options.partialsTypeMatMuls = "half"',
  convolution: 'options.convolutionOptions["partialsType"] = "half"',
};

export function pythonAdvice(remedies: Remedies): (string | false)[] {
  const { halfPartials, proportion, hasFloats, dims, tiles, ipus, replicas } = remedies;
  const sizes = [...dims].map(([name, size]) => `${show(name)} is ${size}`);
  return [
    ...halfPartials.map((kind) => `Sum products in half: ${HALF_PARTIALS[kind]}`),
    proportion !== undefined &&
      `Give products less room: options.${proportion.option}["availableMemoryProportion"] = "${proportion.value}"`,
    hasFloats && "Make the inputs and the weights float16.",
    sizes.length > 0 && `Use a smaller batch, or smaller inputs: ${sizes.join(", ")}.`,
    tiles !== undefined && `Use a device with all ${tiles} tiles of each IPU.`,
    ipus !== undefined && `Use more IPUs: popart.DeviceManager().acquireAvailableDevice(${ipus * replicas})`,
    'Run it anyway: options.engineOptions["debug.allowOutOfMemory"] = "true"',
  ];
}
