import { expandSeries } from "@emu/poplar";
import { describePeak, largest, peakOf, range, sum } from "@emu/poplar/internal";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { type Category, MEMORY_CATEGORIES, occupantsOf, seriesOf } from "../../../analysis/memory.js";
import { counted, formatBytes, formatShare } from "../../../analysis/units.js";
import { TilePicker } from "../../parts/controls.js";
import { OccupantTable, TileBreakdown } from "../../parts/occupants.js";
import { Card } from "../../parts/widgets.js";
import { usePage, useSetting } from "../../state/report.js";
import { AddressMap } from "./address-map.js";
import { HeatMap } from "./heat-map.js";

/** Says so, if a tile is the fullest or one of several that are. */
function rankOf(byTile: readonly number[], tile: number): string {
  const peak = peakOf(byTile);
  if (byTile[tile] < peak.value) return "";
  return peak.near === 1 ? "; the fullest" : `; the fullest, as one of ${describePeak(peak)}`;
}

export function MemoryView(): JSX.Element {
  const { profile, settings } = usePage();
  const [tile] = useSetting(settings.tile);
  const { byTile } = profile.memory;
  const { numIPUs, tilesPerIPU, bytesPerTile } = profile.target;
  const [category, setCategory] = useSetting(settings.category);
  const values = category === "" ? byTile : [...expandSeries(seriesOf(profile, category), byTile.length)];
  const scale = [values.reduce((a, b) => Math.min(a, b)), largest(values)] as const;
  const occupants = useMemo(() => occupantsOf(profile, tile), [profile, tile]);
  const headingOf = (ipu: number): string => {
    if (!profile.ipus) return `IPU ${ipu}`;
    const own = values.slice(ipu * tilesPerIPU, (ipu + 1) * tilesPerIPU);
    return `IPU ${ipu}: ${formatBytes(sum(own))}, up to ${formatBytes(largest(own))} a tile`;
  };
  const categories = (
    <label>
      Show{" "}
      <select value={category} onChange={({ currentTarget }) => setCategory(currentTarget.value as Category)}>
        <option value="">All bytes</option>
        {Object.entries(MEMORY_CATEGORIES).map(([key, name]) => (
          <option key={key} value={key}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
  return (
    <>
      <div class="columns">
        <Card title="Memory on each tile" tools={categories}>
          <div class={profile.ipus && numIPUs > 2 ? "heat-maps" : ""}>
            {range(numIPUs).map((ipu) => (
              <div key={ipu}>
                {numIPUs > 1 && <h3>{headingOf(ipu)}</h3>}
                <HeatMap ipu={ipu} values={values} scale={scale} />
              </div>
            ))}
          </div>
          <p class="legend">
            <span>
              {formatBytes(scale[0])} <span class="scale" /> {formatBytes(scale[1])}
            </span>
            {largest(byTile) > bytesPerTile && (
              <span>
                <span class="scale over" /> Out of memory
              </span>
            )}
          </p>
        </Card>
        <Card
          title={`Tile ${tile}${profile.ipus ? `, on IPU ${Math.floor(tile / tilesPerIPU)}` : ""}`}
          tools={<TilePicker />}
        >
          <p class={`figure ${byTile[tile] > bytesPerTile ? "bad" : ""}`} aria-live="polite">
            <strong>{formatBytes(byTile[tile])}</strong>
            <span class="muted">
              {counted(byTile[tile], "byte")}, {formatShare(byTile[tile], bytesPerTile)} of the tile
              {rankOf(byTile, tile)}
            </span>
          </p>
          <TileBreakdown tile={tile} />
        </Card>
      </div>
      <Card title={`Address map of tile ${tile}, along the points of the program`}>
        <AddressMap tile={tile} occupants={occupants} />
      </Card>
      <Card title={`Variables on tile ${tile}`}>
        <OccupantTable id="memory" occupants={occupants} />
      </Card>
    </>
  );
}
