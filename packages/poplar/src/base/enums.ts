import { PoplarError, show } from "./errors.js";
import { didYouMean } from "./nearest.js";

/** An enum of C++ is an object here, whose keys are its values. `name` is the enum's own name. */
export function checkEnum(api: string, name: string, members: object, value: string): void {
  if (Object.hasOwn(members, value)) return;
  const names = Object.keys(members);
  throw new PoplarError(
    "invalid-argument",
    `${api}: ${show(value)} is not one of ${name}'s values, which are ${names.join(", ")}.${didYouMean(value, names)}`,
  );
}
