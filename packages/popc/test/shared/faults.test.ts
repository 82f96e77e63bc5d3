import { readdirSync, readFileSync } from "node:fs";
import { hasShared, sharedPath } from "@emu/testing";
import { expect, it } from "vitest";
import { describeWithClang } from "../support.js";

const names = hasShared ? readdirSync(sharedPath("faults", "codelets")) : [];

describeWithClang(
  `what published codelets do${hasShared ? "" : " (skipped: ../shared is absent)"}`,
  (compile) => {
    it.each(names)("%s compiles, with the flags on its first line", (name) => {
      const path = sharedPath("faults", "codelets", name);
      const text = readFileSync(path, "utf8");
      const codelets = compile(path, { flags: text.split("\n")[0].match(/(?<= )-\S+/g) ?? [] });
      expect(codelets.warnings).toBe("");
      expect([...codelets]).toHaveLength(text.split("void compute()").length - 1);
    });
  },
  hasShared,
);
