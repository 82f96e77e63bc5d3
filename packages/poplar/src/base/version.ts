import { RELEASE } from "./release.js";

/** The release of Poplar whose interfaces the emulator follows. */
const SDK_VERSION = "3.4.0";

/** The release of Poplar that is emulated, then the emulator's own, as in `3.4.0 (emu 0.1.0)`. */
export function versionString(): string {
  return `${SDK_VERSION} (emu ${RELEASE})`;
}

/** One word that differs between releases of the emulator, where Poplar gives the hash of its build. */
export function packageHash(): string {
  return `emu-${RELEASE}`;
}
