const MAX_STEM_BYTES = 120;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;

/** A tensor's name as the stem of a file name that is safe in any folder, shell or operating system. */
function safeStem(name: string): string {
  const characters = [
    ...name
      .slice(0, MAX_STEM_BYTES)
      .normalize()
      .replace(/[^\p{L}\p{N}_.-]/gu, "_"),
  ];
  while (Buffer.byteLength(characters.join("")) > MAX_STEM_BYTES) characters.pop();
  const stem = characters.join("").replace(/^[.-]+|\.{2,}|\.$/g, (run) => "_".repeat(run.length));
  return stem === "" || WINDOWS_DEVICE.test(stem) ? `_${stem}` : stem;
}

/** Safe stems that stay distinct where case is ignored. A name that is already safe keeps its stem. */
export function distinctStems(names: readonly string[]): string[] {
  const taken = new Set<string>();
  const claim = (stem: string): boolean => {
    const folded = stem.toUpperCase().toLowerCase();
    return !taken.has(folded) && Boolean(taken.add(folded));
  };
  const kept = names.map((name) => safeStem(name) === name && claim(name));
  return names.map((name, i) => {
    if (kept[i]) return name;
    const base = safeStem(name);
    let stem = base;
    for (let copy = 2; !claim(stem); copy++) stem = `${base}_${copy}`;
    return stem;
  });
}
