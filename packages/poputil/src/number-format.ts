/** C's `printf` formats. `toFixed` and `toPrecision` won't do: they round ties upward, and drop the sign of −0. */

/** `magnitude` × 10^`decimals`, rounded from its exact value to an integer, ties to even. */
function scaledDigits(magnitude: number, decimals: number): string {
  let whole = magnitude;
  let denominator = 1n;
  for (; !Number.isInteger(whole); whole *= 2) denominator *= 2n;
  const power = 10n ** BigInt(Math.abs(decimals));
  const numerator = BigInt(whole) * (decimals > 0 ? power : 1n);
  if (decimals < 0) denominator *= power;
  const quotient = numerator / denominator;
  const twiceRest = 2n * (numerator % denominator);
  const roundsUp = twiceRest > denominator || (twiceRest === denominator && quotient % 2n === 1n);
  return String(roundsUp ? quotient + 1n : quotient);
}

function withPoint(digits: string, decimals: number): string {
  const padded = digits.padStart(decimals + 1, "0");
  return decimals === 0 ? padded : `${padded.slice(0, -decimals)}.${padded.slice(-decimals)}`;
}

function withSign(value: number, format: (magnitude: number) => string): string {
  if (Number.isNaN(value)) return "nan";
  const sign = value < 0 || Object.is(value, -0) ? "-" : "";
  return sign + (Number.isFinite(value) ? format(Math.abs(value)) : "inf");
}

/** `%.{decimals}f`. */
export function formatFixed(value: number, decimals: number): string {
  return withSign(value, (magnitude) => withPoint(scaledDigits(magnitude, decimals), decimals));
}

/** `%.{digits}g`, where `digits` is at least 1. */
export function formatGeneral(value: number, digits: number): string {
  return withSign(value, (magnitude) => {
    // A tie that carries into the exponent ends in 9, so it goes upward under either rule.
    const exponent = Number(magnitude.toExponential(digits - 1).split("e")[1]);
    const significand = scaledDigits(magnitude, digits - 1 - exponent);
    const trimmed = (decimals: number): string =>
      decimals === 0 ? significand : withPoint(significand, decimals).replace(/\.?0*$/, "");
    if (exponent >= -4 && exponent < digits) return trimmed(digits - 1 - exponent);
    return `${trimmed(digits - 1)}e${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(2, "0")}`;
  });
}
