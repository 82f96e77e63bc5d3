// Builds and runs the manual's C++ programs. The next text block is each one's output.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY } from "@emu/testing";
import { expect, test } from "vitest";
import { describeWithSdk, newFolder, run } from "./support.js";

describeWithSdk("the program in", () => {
  test.each(["cpp-programs.md", "porting.md"])("%s", (page) => {
    const text = readFileSync(join(REPOSITORY, "docs", page), "utf8");
    const [, code, output] = /^```cpp\n(.*?)^```\n.*?^```text\n(.*?)^```/ms.exec(text);
    const cwd = newFolder();
    writeFileSync(join(cwd, "main.cpp"), code);
    const script = "c++ -std=c++11 -Wall -Werror main.cpp -lpoplar -lpopops -lpoputil && ./a.out 2>&1";
    expect(run(["sh", "-c", script], { cwd })).toMatchObject({ status: 0, stdout: output, stderr: "" });
  });
});
