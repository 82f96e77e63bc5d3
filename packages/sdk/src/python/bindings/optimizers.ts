/** The optimisers. Python keeps what each was made from, so that a script may copy or pickle one. */
import { Adam, Adaptive, ClipNormSettings, ConstSGD, type Optimizer, SGD } from "@emu/popart";
import type { Bindings } from "../../common/bindings.js";

const CLASSES = { SGD, ConstSGD, Adam, Adaptive };

type Recipe = [kind: keyof typeof CLASSES, args: unknown[], specific: [weightId: string, values: object][]];

function toOptimizer([kind, args, specific]: Recipe): Optimizer {
  const optimizer: Optimizer = Reflect.construct(CLASSES[kind], args);
  for (const [weightId, values] of specific) optimizer.insertSpecific(weightId, values as never);
  return optimizer;
}

export const OPTIMIZERS: Bindings = {
  types: {
    Optimizer: toOptimizer,
    ClipNormSettings: ([weightIds, maxNorm]: [string[] | undefined, number]) =>
      weightIds ? ClipNormSettings.clipWeights(weightIds, maxNorm) : ClipNormSettings.clipAllWeights(maxNorm),
  },
  calls: {
    "Optimizer.getDefault": ({ settings }: Optimizer, key: string) => settings.defaults[key],
  },
};
