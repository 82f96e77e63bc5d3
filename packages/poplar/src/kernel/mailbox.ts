/** What checked code and the sanitizer agree on. Saved executables carry such code, so none of this may change. */

/**
 * The shadow of a byte that holds a value. Any other byte's shadow is 0, as all memory is at first, or a mark that
 * says which vertex left it unwritten.
 */
export const DEFINED = 0xff;

/**
 * Where checked kernels and the sanitizer meet. Kernels are shared by all engines, so these are fixed addresses,
 * below the start of every image.
 */
export const MAILBOX = {
  /** What to add to an address to find its shadow. */
  shadow: 512,
  /** The record of the vertex that is running. */
  record: 516,
  /** Not 0 from a worker's launch until the next sync. Every access then goes to the race detector. */
  concurrent: 520,
  /** The `ROUNDED` bits of the vertex that is running. */
  rounded: 524,
  /** One (address, length) pair of a list, as compiled code is to see it. */
  pair: 528,
  /** Not 0 in an engine that also checks floats. */
  checksFloats: 536,
  /** A refused read gets its bytes from `zeros`, and a refused write goes to `sink`. */
  zeros: 640,
  sink: 768,
} as const;

/** What has been too large for a half. */
export const ROUNDED = { finite: 1, infinite: 2 } as const;

/** The bits of an access's kind. A read has neither; a copy carries uninitialised bytes along; a handshake orders workers. */
export const ACCESS = { read: 0, write: 1, copy: 2, handshake: 4 } as const;

/** In place of a row, for a field that is not a list. */
export const NO_ROW = -1;
