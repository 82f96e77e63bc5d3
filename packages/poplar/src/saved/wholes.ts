/** Whole forms as data, and back. A run is right without them, so a later release may pass over what it cannot use. */
import { NO_WHOLES, type Wholes } from "../compiled/wholes.js";
import type { KernelCode } from "../ir/code.js";
import type { GeneratedCodelet, KernelVariant } from "../vertex/codelet.js";
import { signatureOf, type VertexSignature, withCodelet } from "../vertex/signature.js";

/** A form runs only unchecked, and never rounds at random, so its kernels have one variant. */
export interface SavedWholeKernel {
  readonly signature: VertexSignature;
  readonly binary: Uint8Array;
  readonly rounds: boolean;
  /** As JSON. Native code has no bounds trap, so only a cache's entry has this, and a user's file does not. */
  readonly wideCode?: Uint8Array | undefined;
}

export interface SavedWholes extends Omit<Wholes, "types"> {
  readonly kernels: readonly SavedWholeKernel[];
}

export function saveWholes(
  { forms, copies, types }: Wholes,
  forCache: KernelVariant | undefined,
): SavedWholes | undefined {
  if (forms.length === 0 || forCache?.isChecked) return undefined;
  const kernels = types.map((type) => {
    const { code, rounds, wideCode } = type.codelet as GeneratedCodelet;
    return {
      signature: signatureOf(type),
      binary: code({ isChecked: false, stochasticRounding: false }),
      rounds: rounds?.() === true,
      wideCode: forCache && wideCode && new TextEncoder().encode(JSON.stringify(wideCode(false))),
    };
  });
  return { forms, copies, kernels };
}

export function restoreWholes(saved: SavedWholes | undefined, isFromCache: boolean): Wholes {
  if (!saved) return NO_WHOLES;
  const types = saved.kernels.map(({ signature, binary, rounds, wideCode }) =>
    withCodelet(signature, {
      language: "wasm",
      code: () => binary,
      rounds: () => rounds,
      wideCode:
        isFromCache && wideCode
          ? (): KernelCode => JSON.parse(new TextDecoder().decode(wideCode))
          : undefined,
    }),
  );
  return { forms: saved.forms, copies: saved.copies, types };
}
