import { thrownBy } from "@emu/testing";
import { expect, test } from "vitest";
import { diffProfiles, parseProfile, renderHtml, renderTrace } from "../src/index.js";
import { replicasProfile } from "./pods.js";
import { emptyProfile, faultyProfile, outOfMemoryProfile, profileOf } from "./profiles.js";

const profile = profileOf({ second: "größe" });
const json = JSON.stringify(profile);
const utf16 = (text) => Buffer.from(text, "utf16le");

test.each([profileOf, emptyProfile, faultyProfile, outOfMemoryProfile, replicasProfile])(
  "what the engine writes is read back (%#)",
  (make) => {
    const written = make();
    expect(parseProfile(JSON.stringify(written))).toEqual(written);
  },
);

test.each([
  ["a byte-order mark", `\ufeff${json}`],
  ["UTF-8", Buffer.from(`\ufeff${json}`)],
  ["UTF-16", utf16(`\ufeff${json}`)],
  ["UTF-16 with no mark", utf16(json)],
  ["big-endian UTF-16", utf16(`\ufeff${json}`).swap16()],
  ["Windows line ends", JSON.stringify(profile, null, 2).replaceAll("\n", "\r\n")],
])("%s", (_, contents) => {
  expect(parseProfile(contents)).toEqual(profile);
});

test("a file that is cut anywhere is called truncated", () => {
  for (let length = 1; length < json.length; length += 3)
    expect(thrownBy(() => parseProfile(json.slice(0, length), "p.json")).message).toMatch(
      /^"p.json" is truncated/,
    );
});

test.each([
  ["", "invalid-profile", "is empty"],
  ["<!doctype html>", "invalid-profile", "is not a profile"],
  ["[1]", "invalid-profile", "is not a profile"],
  ['{"version":"1.0.0"}', "invalid-profile", "is not a profile"],
  ['{"version":1,,}', "invalid-profile", "is not valid JSON"],
  ['{"version":1}', "invalid-profile", "target is missing"],
  ['{"version":2}', "unsupported-version", "newer"],
])("%j is refused", (contents, code, words) => {
  expect(thrownBy(() => parseProfile(contents))).toMatchObject({
    code,
    message: expect.stringContaining(words),
  });
});

test.each([
  ["debug[0].parentId", (p) => p.debug[0], { parentId: 1 }],
  ["steps[0].children[0]", (p) => p.steps[0], { children: [0] }],
  ["variables[0].bytesByTile", (p) => p.variables[0], { bytesByTile: [1, -1e9] }],
  ["memory.byTile must have 8", (p) => p.memory, { byTile: [] }],
  ["phases[0].kind", (p) => p.phases[0], { kind: "constructor" }],
  ["phases[0].cyclesByIpu must have 2", (p) => p.phases[0], { cyclesByIpu: [1] }],
  ["phases[0].cyclesByIpu[1]", (p) => p.phases[0], { cyclesByIpu: [1, -1] }],
  ["phases[0].cyclesByIpu must be left out", (p) => p, { ipus: undefined }],
  ["ipus must have 2", (p) => p, { ipus: [] }],
  ["ipus[1].sync", (p) => p.ipus[1], { sync: "1" }],
  ["target.replicas", (p) => p.target, { replicas: 0 }],
  ["replica must be an integer from 0 to 0", (p) => p, { replica: 1 }],
  ["findings[0].replica", (p) => p, { findings: [{ ...faultyProfile().findings[0], replica: {} }] }],
])("damage is named: %s", (place, part, change) => {
  const damaged = JSON.parse(json);
  Object.assign(part(damaged), change);
  for (const use of [renderHtml, renderTrace, (other) => diffProfiles(profile, other)])
    expect(thrownBy(() => use(damaged)).message).toContain(place);
});
