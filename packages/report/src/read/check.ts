import { PoplarError, type Profile } from "@emu/poplar";
import { MAX_IPUS, MAX_TILES } from "@emu/poplar/internal";
import { MEMORY_CATEGORIES } from "../analysis/memory.js";
import {
  amount,
  type Check,
  flag,
  indexedList,
  integer,
  isObject,
  list,
  oneOf,
  or,
  record,
  satisfying,
  text,
  variant,
} from "./schema.js";

const VERSION = 1;

const amounts = (...keys: string[]): Record<string, Check> =>
  Object.fromEntries(keys.map((key) => [key, amount]));
/** A key that earlier releases did not write. */
const added = (check: Check): Check => or(undefined, check);
const positive = satisfying("a number above 0", (value) => Number.isFinite(value) && (value as number) > 0);
const cycles = record(amounts("total", "compute", "exchange", "sync"));
const location = record({ file: text, line: satisfying("a number", Number.isFinite) });

function seriesOf(tiles: number): Check {
  return satisfying(`a series for at most ${tiles} tiles`, (value) => {
    if (!Array.isArray(value) || value[0] < 0) return false;
    let covered = 0;
    for (const entry of value) {
      if (!Number.isInteger(entry)) return false;
      covered += entry < 0 ? -entry : 1;
    }
    return covered <= tiles;
  });
}

/** What the other checks take their bounds from. */
const outline = record({
  target: record({
    arch: text,
    numIPUs: integer(1, MAX_TILES),
    tilesPerIPU: integer(1, MAX_TILES),
    bytesPerTile: positive,
    clockHz: positive,
    replicas: added(integer(1, Number.MAX_SAFE_INTEGER)),
  }),
  steps: list(record({})),
  phases: list(record({})),
  debug: list(record({})),
  liveness: record({ steps: list(amount) }),
});

function contents({ target, steps, phases, debug, liveness, ipus }: Profile): Check {
  const tiles = target.numIPUs * target.tilesPerIPU;
  const series = seriesOf(tiles);
  const step = integer(0, steps.length - 1);
  const debugId = integer(1, debug.length);
  const replica = added(integer(0, (target.replicas ?? 1) - 1));
  const absent = (reason: string): Check => satisfying(`left out, since ${reason}`, () => false);
  const duration = {
    cycles: amount,
    cyclesByIpu: added(ipus ? list(amount, target.numIPUs) : absent('the profile has no "ipus"')),
  };
  const transfer = { ...duration, bytes: amount };
  const hasClocks = target.numIPUs > 1 && target.numIPUs <= MAX_IPUS;
  return record({
    memory: record({
      byTile: list(amount, tiles),
      byCategory: record({
        ...Object.fromEntries(Object.keys(MEMORY_CATEGORIES).map((key) => [key, series])),
        stacks: added(series),
      }),
      ...amounts("baseAddress", "interleavedOffset"),
    }),
    ...amounts("vertices", "edges", "computeSets", "tilesUsed", "exchangeBytes", "flops"),
    variables: list(
      record({
        kind: oneOf("variable", "constant", "buffers"),
        name: text,
        debugId,
        type: or(undefined, text),
        shape: or(undefined, list(amount)),
        bytes: amount,
        bytesByTile: series,
        offsetByTile: series,
        lifetime: or("always", list(integer(0, liveness.steps.length - 1))),
      }),
    ),
    liveness: record({ steps: list(step), bytes: list(amount, liveness.steps.length) }),
    debug: indexedList((i) =>
      record({
        id: integer(i + 1, i + 1),
        parentId: or(null, integer(1, i)),
        layer: text,
        name: text,
        location,
        values: record({}),
      }),
    ),
    cycles,
    ipus: added(hasClocks ? list(cycles, target.numIPUs) : absent(`numIPUs is not from 2 to ${MAX_IPUS}`)),
    replica,
    exchange: record(amounts("internalCycles", "linkCycles", "hostCycles", "linkBytes", "hostBytes")),
    programs: list(record({ step, runs: amount })),
    steps: indexedList((i) =>
      record({
        label: text,
        name: text,
        debugId: or(null, debugId),
        children: list(integer(0, i - 1)),
        runs: amount,
        cycles,
        phases: list(integer(0, phases.length - 1)),
      }),
    ),
    phases: list(
      variant({
        compute: {
          ...duration,
          ...amounts("flops", "edgeBytes"),
          cyclesByTile: series,
          followsData: flag,
          needsRun: added(flag),
          vertexTypes: list(
            record({
              name: text,
              kind: text,
              ...amounts("count", "defaulted", "cycles"),
              counted: added(amount),
              declared: added(amount),
              countedCycles: added(amount),
            }),
          ),
        },
        exchange: {
          ...transfer,
          localBytes: amount,
          cyclesByTile: series,
          sentByTile: series,
          receivedByTile: series,
        },
        link: transfer,
        host: transfer,
        sync: duration,
      }),
    ),
    trace: list(step),
    runEnds: added(list(amount)),
    findings: list(
      record({
        code: text,
        message: text,
        vertex: text,
        computeSet: text,
        location,
        replica,
        ...amounts("tile", "count"),
      }),
    ),
  });
}

/** Returns `value` if it is a whole profile of the version that this package reads. `what` names it in errors. */
export function checkProfile(value: unknown, what: string): Profile {
  const version = isObject(value) ? value.version : undefined;
  if (Number.isInteger(version) && (version as number) > VERSION)
    throw new PoplarError(
      "unsupported-version",
      `${what} has version ${version} of the profile format, which is newer than version ${VERSION}, the one that this emu reads. Upgrade emu.`,
    );
  if (version !== VERSION)
    throw new PoplarError(
      "invalid-profile",
      `${what} is not a profile: it has no "version": ${VERSION}. Make one with emu run --profile or engine.getProfile().`,
    );
  const problem = outline(value) ?? contents(value as Profile)(value);
  if (problem)
    throw new PoplarError(
      "invalid-profile",
      `${what} is not a whole profile: ${problem.slice(1)}. Write it again.`,
    );
  return value as Profile;
}
