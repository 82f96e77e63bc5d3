/**
 * A number for each tile, from tile 0. An entry of −n repeats the one before it n more times, and the tiles
 * past the end have 0. So `[0, -2, 64, -1]` is 0, 0, 0, 64, 64, 0, …
 */
export type TileSeries = number[];

/** Every tile's number. */
export function expandSeries(series: TileSeries, numTiles: number): Float64Array {
  const values = new Float64Array(numTiles);
  let tile = 0;
  for (const entry of series) {
    if (entry >= 0) values[tile++] = entry;
    else {
      values.fill(values[tile - 1], tile, tile - entry);
      tile -= entry;
    }
  }
  return values;
}

/** The series with `values[i]` on `tiles[i]`, which rise, and 0 on the other tiles. */
export function packSeries(tiles: Int32Array, values: Float64Array): TileSeries {
  const series: TileSeries = [];
  let next = 0;
  let last = 0;
  for (let i = 0; i < tiles.length; i++) {
    const value = values[i];
    if (value === 0) continue;
    const skipped = tiles[i] - next;
    if (skipped > 0) series.push(0);
    if (skipped > 1) series.push(1 - skipped);
    if (skipped > 0 || value !== last) series.push(value);
    else if (series[series.length - 1] < 0) series[series.length - 1]--;
    else series.push(-1);
    next += skipped + 1;
    last = value;
  }
  return series;
}
