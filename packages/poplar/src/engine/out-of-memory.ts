import { largest, range, sum } from "../base/arithmetic.js";
import { PoplarError, show } from "../base/errors.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import { debugIdOfHolder } from "../compiled/plan.js";
import { describeLocation, type SourceLocation } from "../debug/call-site.js";
import { callOf } from "../debug/records.js";
import type { MemoryCategory, Profile } from "../profile/format.js";
import { buildProfile } from "../profile/profile.js";
import { expandSeries } from "../profile/series.js";

/** A variable's share of one tile, or a compute set's exchange buffers there. */
export interface TileOccupant {
  readonly name: string;
  readonly bytes: number;
  readonly location: SourceLocation;
}

const OCCUPANTS_SHOWN = 5;

/** A graph does not fit its tiles. Its code is `out-of-memory`. */
export class OutOfMemoryError extends PoplarError {
  /** @internal */
  constructor(
    /** The fullest tile. */
    readonly tile: number,
    /** What that tile needs. */
    readonly bytes: number,
    /** What a tile has. */
    readonly available: number,
    /** The largest things on it, largest first. */
    readonly variables: readonly TileOccupant[],
    readonly profile: Profile,
  ) {
    const over = sum(profile.memory.byTile.map((needed) => (needed > available ? 1 : 0)));
    const on = (...categories: (MemoryCategory | "stacks")[]): number =>
      sum(
        categories.map(
          (key) => expandSeries(profile.memory.byCategory[key] ?? [], profile.memory.byTile.length)[tile],
        ),
      );
    const [always, passing] = [on("variables", "constants"), on("temporaries", "exchangeBuffers")];
    const lines = variables.map(
      ({ name, bytes, location }) => `\n  ${bytes} bytes: ${show(name)}${describeLocation(location)}`,
    );
    super(
      "out-of-memory",
      `The graph does not fit: tile ${tile} needs ${bytes} bytes, and has ${available}. ${over === 1 ? "It is the only tile that overflows" : `In all, ${over} tiles overflow`}. ` +
        `Of its bytes, ${always} are always live, ${passing} are temporary, and ${bytes - always - passing} are code, vertex state${on("stacks") > 0 ? ", stacks" : ""} and gaps. ` +
        `The largest things on it:${lines.join("")}\nSpread them over more tiles or IPUs, or set "debug.allowOutOfMemory" to run it anyway.`,
    );
    // A profile would bury the message when the error is printed.
    Object.defineProperty(this, "profile", { enumerable: false });
  }
}

/** Stacks decide nothing here, since their sizes are estimates, but the error counts them as the profile does. */
export function findOutOfMemory(compiled: CompiledGraph): OutOfMemoryError | undefined {
  const { machine, allocation, plan, debug } = compiled;
  const bytes = largest(allocation.bytesByTile);
  if (bytes <= machine.bytesPerTile) return undefined;
  const tile = allocation.bytesByTile.indexOf(bytes);
  const { pieces } = plan;
  const occupants = range(pieces.tiles.length)
    .filter((piece) => pieces.tiles[piece] === tile)
    .sort((a, b) => pieces.bytes[b] - pieces.bytes[a])
    .slice(0, OCCUPANTS_SHOWN)
    .map((piece): TileOccupant => {
      const holder = pieces.holders[piece];
      const call = callOf(debug, debugIdOfHolder(plan, holder));
      const name = call.getPathName() || "<unnamed>";
      return {
        name: holder < plan.variables.length ? name : `exchange buffers of ${name}`,
        bytes: pieces.bytes[piece],
        location: call.location,
      };
    });
  const profile = buildProfile(compiled);
  return new OutOfMemoryError(tile, profile.memory.byTile[tile], machine.bytesPerTile, occupants, profile);
}
