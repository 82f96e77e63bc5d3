import { hostname } from "node:os";
import { InvalidArgumentError } from "commander";

/** No name starts with a dash, which mpirun or ssh would take as an option, or has anything that a shell would act on. */
const NAME = /^(?:\w[\w.-]*@)?\w[\w.-]*$/;
const MAX_RANGE = 4096;

/** `pod[1-2,5]` is pod1, pod2 and pod5. */
function expand(pattern: string): string[] {
  const [, before, ranges, after] =
    /^([^[]*)\[(\d+(?:-\d+)?(?:,\d+(?:-\d+)?)*)\]([^[]*)$/.exec(pattern) ?? [];
  if (!ranges) return [pattern];
  return ranges.split(",").flatMap((range) => {
    const [first, last = first] = range.split("-");
    const length = Number(last) - Number(first) + 1;
    if (!(length >= 1 && length <= MAX_RANGE))
      throw new InvalidArgumentError(`The range ${range} must rise, and have at most ${MAX_RANGE} hosts.`);
    return Array.from(
      { length },
      (_, i) => before + String(Number(first) + i).padStart(first.length, "0") + after,
    );
  });
}

/** Collects the hosts of a repeated `--host`. */
export function hostList(text: string, earlier: readonly string[] = []): string[] {
  const hosts = text.split(/,(?![^[]*\])/).flatMap(expand);
  if (hosts.every((host) => NAME.test(host))) return [...earlier, ...hosts];
  throw new InvalidArgumentError(
    "It must be names or IPv4 addresses with commas between, such as a,b or pod[1-4].",
  );
}

export function isThisHost(host: string): boolean {
  return ["localhost", "127.0.0.1", hostname().toLowerCase()].includes(host.toLowerCase());
}
