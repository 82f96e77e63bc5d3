import { checkInteger, PoplarError, show } from "../base/errors.js";

/** F143 has 4 exponent and 3 fraction bits; F152 has 5 and 2. Neither has infinities or −0, and 0x80 is NaN. */
export type QuarterFormat = "F143" | "F152";

export const QUARTER_FORMATS = {
  F143: { fractionBits: 3, bias: 8, max: 240 },
  F152: { fractionBits: 2, bias: 16, max: 57344 },
} as const;

const NAN = 0x80;
const F143_BIT = 0x80;

/** A quarter tensor's format and scale: each element stands for its decoded value times 2^scale. */
export class QuarterMetadata {
  /** The formats, under Poplar's names. */
  static readonly Format = { F143: "F143", F152: "F152" } as const;

  constructor(
    private readonly format: QuarterFormat = "F143",
    private readonly scale = 0,
  ) {
    if (!Object.hasOwn(QUARTER_FORMATS, format))
      throw new PoplarError(
        "invalid-argument",
        `A quarter's format is "F143" or "F152", not ${show(format)}.`,
      );
    checkInteger("A quarter's scale", scale, -32, 31);
  }

  /** Reads the byte of a `QUARTER_METADATA` tensor. */
  static fromBinary(byte: number): QuarterMetadata {
    return new QuarterMetadata(byte & F143_BIT ? "F143" : "F152", (byte << 26) >> 26);
  }

  getFormat(): QuarterFormat {
    return this.format;
  }
  getScale(): number {
    return this.scale;
  }

  /** The byte for a `QUARTER_METADATA` tensor: the format in bit 7, and the scale in bits 0 to 5. */
  getBinary(): number {
    return (this.format === "F143" ? F143_BIT : 0) | (this.scale & 0x3f);
  }

  /** The number that a quarter's bits stand for. */
  decode(bits: number): number {
    if (bits === NAN) return Number.NaN;
    const { fractionBits, bias } = QUARTER_FORMATS[this.format];
    const exponent = (bits & 0x7f) >> fractionBits;
    const steps = (bits & ((1 << fractionBits) - 1)) + (exponent > 0 ? 1 << fractionBits : 0);
    return (bits & 0x80 ? -steps : steps) * 2 ** (Math.max(exponent, 1) - bias - fractionBits + this.scale);
  }

  /** The bits of the nearest quarter, ties to even. A value that is too large becomes NaN. */
  encode(value: number): number {
    const { fractionBits, bias } = QUARTER_FORMATS[this.format];
    const magnitude = Math.abs(value) * 2 ** -this.scale;
    if (!Number.isFinite(magnitude)) return NAN;
    const exponent = Math.max(1, Math.floor(Math.log2(magnitude)) + bias);
    // Adding 2^52 leaves no fraction bits, so the sum is rounded to an integer, ties to even.
    const steps = magnitude * 2 ** (bias + fractionBits - exponent) + 2 ** 52 - 2 ** 52;
    const bits = ((exponent - 1) << fractionBits) + steps;
    if (bits >= NAN) return NAN;
    return value < 0 && bits > 0 ? bits | 0x80 : bits;
  }
}

export const DEFAULT_QUARTER_METADATA = new QuarterMetadata().getBinary();
