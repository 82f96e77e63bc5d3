/**
 * What an IPU's operations cost, in a worker's cycles. docs/cycle-estimates.md gives the grounds for each figure.
 * A worker can issue a float operation together with another instruction, but compiled loops are timed as if none did.
 */

export const COSTS = {
  /** From the supervisor's `run` to the first instruction of `compute`. */
  enterVertex: 2,
  /** A MultiVertex's `runall`, and the `sync` after it. */
  launchWorkers: 8,
  /** Saving and restoring registers, in a function that is not inlined. */
  call: 8,
  /** Memory is written by the word, so these are calls that read, merge and write one. */
  storeHalfWord: 7,
  storeByte: 12,
  /** For each word of a copy or a fill: a load, a store and a share of the loop. */
  copyWord: 2,
  fillWord: 1,
  /** For each lane. */
  floatDivide: 3,
  /** Integers and floats have registers of their own, and meet in memory. */
  moveBetweenPipelines: 2,
  /** A call that loops over the quotient's bits. */
  integerDivide: 277,
  /** A signed division by a power of two, which rounds towards zero. */
  shiftDivide: 4,
  /** 64-bit integers are pairs of words, with no carry instruction. */
  longAdd: 4,
  longMultiply: 16,
  /** Calls into software. */
  doubleAdd: 70,
  doubleMultiply: 110,
  doubleDivide: 300,
  doubleCompare: 20,
  doubleConvert: 25,
  /** How many times its float form a function of doubles costs; and the least, where floats have an instruction. */
  doubleFunctionFactor: 4,
  doubleFunction: 1500,
  /** Any function of the C library that is not listed below. */
  libraryCall: 50,
  print: 2000,
} as const;

/** The functions of floats that are instructions, and so take a whole register's lanes at once. */
export const FLOAT_INSTRUCTIONS =
  /^(?:fabs|copysign|f?min(?:num|imum)?|f?max(?:num|imum)?|floor|ceil|trunc|l?round(?:even)?|l?rint|nearbyint)$/;

/** The other functions of floats, for each lane. */
export const FLOAT_FUNCTIONS: Readonly<Record<string, number>> = {
  fma: 2,
  fmuladd: 2,
  sqrt: 5,
  exp: 3,
  exp2: 3,
  log: 6,
  log2: 6,
  log10: 7,
  tanh: 6,
  ...each(310, "pow powi cbrt hypot fmod remainder expm1 log1p exp10 erf erfc sinh cosh asinh acosh atanh"),
  ...each(310, "asin acos atan atan2 lgamma tgamma"),
  ...each(2300, "sin cos tan sincos"),
};

function each(cycles: number, names: string): Record<string, number> {
  return Object.fromEntries(names.split(" ").map((name) => [name, cycles]));
}
