import { readdirSync, readFileSync } from "node:fs";
import { FLOAT, HALF, INT, UNSIGNED_INT } from "@emu/poplar";
import { Harness, hasShared, sharedPath } from "@emu/testing";
import { beforeAll, expect, it } from "vitest";
import { attempt, describeWithClang, execute, onTile } from "../support.js";

const TYPES = { float: FLOAT, half: HALF, int: INT, "unsigned int": UNSIGNED_INT };

describeWithClang(
  `PopLibs' own SequenceSlice codelet, unchanged${hasShared ? "" : " (skipped: ../shared is absent)"}`,
  (compile) => {
    let codelets: ReturnType<typeof compile>;
    let cases: { id: string; seed: unknown; intended: number[] }[];
    beforeAll(() => {
      codelets = compile(
        sharedPath(
          "seeds",
          readdirSync(sharedPath("seeds")).find((name) => name.startsWith("001")),
        ),
      );
      cases = JSON.parse(readFileSync(sharedPath("golden", "sequence-slice.json"), "utf8"));
    });

    const build = ({
      type: typeName,
      src,
      dst,
      srcOffsets,
      dstOffsets,
      nElements,
      srcFirst,
      dstFirst,
      numSrcElements,
      numDstElements,
      regionSize,
    }) => {
      const h = new Harness(1);
      const type = TYPES[typeName];
      const given = (of, values) => onTile(h.graph, of, [values.length], 0, values);
      const dstT = given(type, dst);
      h.graph.addCodelets(codelets);
      h.prog.add(
        execute(h.graph, `popops::SequenceSlice<${type}>`, [
          [
            0,
            {
              srcT: given(type, src),
              dstT,
              srcOffsetT: given(UNSIGNED_INT, srcOffsets),
              dstOffsetT: given(UNSIGNED_INT, dstOffsets),
              nElementsT: given(UNSIGNED_INT, nElements),
              tmpT: onTile(h.graph, UNSIGNED_INT, [3 * nElements.length], 0),
              srcFirst,
              dstFirst,
              numSrcElements,
              numDstElements,
              regionSize,
            },
          ],
        ]),
      );
      return { h, dstT };
    };

    it("gives the intended result wherever it does on a host", () => {
      const chosen = cases.filter(({ seed }) => seed === "same");
      expect(chosen).toHaveLength(145);
      for (const entry of chosen) {
        const { h, dstT } = build(entry);
        expect(h.read(dstT), entry.id).toEqual(entry.intended);
      }
    });

    it("is stopped by the sanitizer wherever it overruns", () => {
      const chosen = cases.filter(({ seed }) => seed === "out-of-bounds");
      expect(chosen).toHaveLength(37);
      for (const entry of chosen) {
        const { h } = build(entry);
        expect(attempt(h.graph, h.prog, { check: true }).error?.code, entry.id).toBe("out-of-bounds");
      }
    });
  },
  hasShared,
);
