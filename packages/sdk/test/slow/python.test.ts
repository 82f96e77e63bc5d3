import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY } from "@emu/testing";
import { expect, test } from "vitest";
import { newFolder, run } from "./support.js";

const python = process.env.EMU_PYTHON ?? "python3";
const hasPython = spawnSync(python, ["-c", "import numpy"]).status === 0;

test.runIf(hasPython)(
  `the script in python.md${hasPython ? "" : " (skipped: there is no Python with NumPy)"}`,
  () => {
    const text = readFileSync(join(REPOSITORY, "docs", "python.md"), "utf8");
    const [, code, output] = /^```python\n(.*?)^```\n.*?^```text\n(.*?)^```/ms.exec(text);
    const cwd = newFolder();
    writeFileSync(join(cwd, "train.py"), code);
    expect(run([python, "train.py"], { cwd })).toMatchObject({ status: 0, stdout: output, stderr: "" });
  },
);
