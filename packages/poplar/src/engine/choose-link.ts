/** Links an executable in the quickest form that the images have room for. */
import type { ExecutableParts } from "../compiled/compiled-graph.js";
import { NO_WHOLES, type Wholes } from "../compiled/wholes.js";
import { ImageOverflow } from "../link/image.js";
import { type Linked, link } from "../link/link.js";
import { Partition } from "../link/partition.js";
import { usableWholes, wholesWithin } from "../link/wholes.js";
import { invalidExecutable } from "../saved/container.js";
import type { Settings } from "./options.js";

/** Throws `ImageOverflow` if no form has room. */
export function linkFor(
  { compiled, vertexTypes, wholes: all, needsWholes }: ExecutableParts,
  settings: Settings,
): Linked {
  const byIpu = Partition.byIpu(compiled);
  if (settings.check) return link(compiled, vertexTypes, byIpu, true);
  const usable = usableWholes(compiled, all, settings["prng.enableStochasticRounding"]);
  const within = wholesWithin(compiled.plan, usable, byIpu);
  const attempts: [Partition, Wholes][] = [];
  // A whole form reads on from one piece of a variable into the next, so IPUs that share a variable share an image if they can.
  if (within.forms.length < usable.forms.length) attempts.push([Partition.together(compiled), usable]);
  attempts.push([byIpu, within]);
  // Whole operands may overflow an image where each tile's share does not.
  if (within.forms.length > 0) attempts.push([byIpu, NO_WHOLES]);

  let overflow: ImageOverflow | undefined;
  for (const [partition, wholes] of attempts) {
    if (needsWholes && wholes.forms.length < usable.forms.length)
      throw invalidExecutable("has only whole forms, which do not fit", overflow);
    try {
      return link(compiled, vertexTypes, partition, false, wholes);
    } catch (error) {
      if (!(error instanceof ImageOverflow)) throw error;
      overflow = error;
    }
  }
  throw overflow;
}
