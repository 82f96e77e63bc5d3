/**
 * Makes an access to one lane of a vector touch that lane alone, so that the others are not taken to be read or
 * written. An access of no bytes stays behind, for the vector's alignment to be checked.
 */

/** clang assigns one lane of a vector by loading all of it, and storing all of it back. */
const LANE_STORE =
  /^ {2}(%\S+) = load <\d+ x (\w+)>, ptr (%[\w.$-]+), .*\n {2}(%\S+) = insertelement <[^>]*> \1, \2 (\S+), (i32 [^,\s]+).*\n {2}store <[^>]*> \4, ptr \3, (align \d+)(.*)$/gm;

/** It reads one lane by loading all of it too, and may compute the lane's index in between. */
const VECTOR_LOAD = /^ {2}(%\S+) = load <\d+ x \w+>, ptr (%[\w.$-]+)(, align .*)$/gm;
const LANE_PICK = /^ {2}(%\S+) = extractelement <\d+ x (\w+)> (%[\w.$-]+), (i32 [^,\s]+)(.*)$/gm;

/** The two values keep their names, because those may be numbers, which must not skip. */
function narrowLaneStores(ir: string): string {
  return ir.replace(LANE_STORE, (_, loaded, type, pointer, lane, value, index, align, rest) =>
    [
      `  store [0 x i8] zeroinitializer, ptr ${pointer}, ${align}${rest}`,
      `  ${loaded} = freeze ${type} ${value}`,
      `  ${lane} = getelementptr ${type}, ptr ${pointer}, ${index}`,
      `  store ${type} ${loaded}, ptr ${lane}, align 1${rest}`,
    ].join("\n"),
  );
}

/** Narrows each load, in one function, of a vector whose only use is to give one lane. */
function narrowLaneLoads(body: string): string {
  const uses = new Map<string, number>();
  for (const [name] of body.matchAll(/%[\w.$-]+/g)) uses.set(name, (uses.get(name) ?? 0) + 1);
  const picked = new Set([...body.matchAll(LANE_PICK)].map((match) => match[3]));
  const pointers = new Map<string, string>();
  return body
    .replace(VECTOR_LOAD, (line, vector, pointer, rest) => {
      if (!picked.has(vector) || uses.get(vector) !== 2) return line;
      pointers.set(vector, pointer);
      return `  ${vector} = load [0 x i8], ptr ${pointer}${rest}`;
    })
    .replace(LANE_PICK, (line, value, type, vector, index, rest) => {
      if (!pointers.has(vector)) return line;
      const lane = `%lane.${value.slice(1)}`;
      return `  ${lane} = getelementptr ${type}, ptr ${pointers.get(vector)}, ${index}\n  ${value} = load ${type}, ptr ${lane}, align 1${rest}`;
    });
}

export function narrowLanes(ir: string): string {
  return narrowLaneStores(ir)
    .split(/^(?=define )/m)
    .map(narrowLaneLoads)
    .join("");
}
