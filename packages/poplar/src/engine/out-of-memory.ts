import { largest, sum } from "../base/arithmetic.js";
import { PoplarError } from "../base/errors.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import { outermostCall } from "../debug/records.js";
import type { Profile } from "../profile/format.js";
import { describePeak, peakOf } from "../profile/peak.js";
import { buildProfile } from "../profile/profile.js";
import { MAX_TILES } from "../target/architectures.js";
import { accountFor, bytesOf, formatAccount, type TileAccount, type TileOccupant } from "./tile-account.js";

const OCCUPANTS_KEPT = 5;

/** What each layer chooses its advice by. */
export interface Shortfall {
  /** The bytes on the fullest tile that are always live, and that are live at its peak. */
  readonly always: number;
  readonly atPeak: number;
  /** The kind of product that is running at that peak, if one is. */
  readonly product: "matmul" | "convolution" | undefined;
  /** The next number of IPUs that is worth a try, if a target can have more. */
  readonly ipus: number | undefined;
}

function shortfallOf({ always, atPeak, peakId }: TileAccount, { target, memory, debug }: Profile): Shortfall {
  const api = peakId === null ? "" : String(outermostCall(debug, peakId)?.values.api);
  const needed = sum(memory.byTile) / (target.tilesPerIPU * target.bytesPerTile);
  const ipus = 2 ** Math.ceil(Math.log2(Math.max(needed, target.numIPUs + 1)));
  return {
    always: bytesOf(always),
    atPeak: bytesOf(atPeak),
    product: /matMul/i.test(api) ? "matmul" : /convolution/i.test(api) ? "convolution" : undefined,
    ipus: ipus * target.tilesPerIPU <= MAX_TILES ? ipus : undefined,
  };
}

function poplarAdvice({ bytes, available, profile, shortfall }: OutOfMemoryError): (string | false)[] {
  const { always, atPeak, product, ipus } = shortfall;
  const mean = Math.ceil(sum(profile.memory.byTile) / profile.memory.byTile.length);
  return [
    mean < Math.min(available, bytes / 2) &&
      `Spread the largest variables, with setTileMapping or mapTensorLinearly: the average tile needs ${mean} bytes.`,
    product !== undefined && always < available && "Give that product a lower availableMemoryProportion.",
    always > atPeak &&
      "Keep what is seldom read in a RemoteBuffer, and give a variable that is written in parts a WriteUndef first.",
    ipus !== undefined && `Map the graph to a target of ${ipus} IPUs.`,
    'Run it anyway, with the engine option "debug.allowOutOfMemory".',
  ];
}

/** A graph does not fit its tiles. Its code is `out-of-memory`. */
export class OutOfMemoryError extends PoplarError {
  /** @internal */
  declare readonly shortfall: Shortfall;
  readonly #diagnosis: string;

  /** @internal */
  constructor(
    /** The fullest tile. */
    readonly tile: number,
    /** What that tile needs. */
    readonly bytes: number,
    /** What a tile has. */
    readonly available: number,
    /** The largest things on it at its peak, largest first. */
    readonly variables: readonly TileOccupant[],
    readonly profile: Profile,
    account: TileAccount,
  ) {
    super("out-of-memory", "");
    const over = profile.memory.byTile.filter((needed) => needed > available).length;
    const peak = peakOf(profile.memory.byTile);
    const among = peak.near > 1 ? ` It is one of ${describePeak(peak)}.` : "";
    this.#diagnosis =
      `The graph does not fit: tile ${tile} needs ${bytes} bytes, and has ${available}.${among} ${over === 1 ? "It is the only tile that overflows" : `In all, ${over} tiles overflow`}. ` +
      `On that tile:\n${formatAccount(account, profile, tile)}`;
    // These would bury the message when the error is printed.
    Object.defineProperties(this, {
      profile: { enumerable: false },
      shortfall: { value: shortfallOf(account, profile) },
    });
    this.advise(poplarAdvice(this));
  }

  /** @internal Replaces the message's advice, with what the caller of a higher layer can do. */
  advise(advice: readonly (string | false)[]): void {
    // An uncaught error is printed by its stack, which starts with the message.
    const frames = this.stack?.match(/(\n {4}at .*)*$/)?.[0] ?? "";
    this.message = [`${this.#diagnosis}\nWhat to try:`, ...advice.filter(Boolean)].join("\n  - ");
    this.stack = `${this.name}: ${this.message}${frames}`;
  }
}

/** Stacks decide nothing here, since their sizes are estimates, but the error counts them as the profile does. */
export function findOutOfMemory(compiled: CompiledGraph): OutOfMemoryError | undefined {
  const { machine, allocation } = compiled;
  const bytes = largest(allocation.bytesByTile);
  if (bytes <= machine.bytesPerTile) return undefined;
  const tile = allocation.bytesByTile.indexOf(bytes);
  const profile = buildProfile(compiled);
  const account = accountFor(compiled, profile, tile);
  const occupants = [...account.always, ...account.atPeak]
    .sort((a, b) => b.bytes - a.bytes)
    .slice(0, OCCUPANTS_KEPT);
  return new OutOfMemoryError(
    tile,
    profile.memory.byTile[tile],
    machine.bytesPerTile,
    occupants,
    profile,
    account,
  );
}
