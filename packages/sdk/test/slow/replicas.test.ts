import { hasMpi } from "@emu/testing";
import { beforeAll, beforeEach, expect, test } from "vitest";
import { build, describeProgram, describeWithSdk, run } from "./support.js";

describeProgram("replicas.cpp");

describeWithSdk("under the SDK's poprun", () => {
  let program = "";
  beforeAll(() => {
    program = build("instances.cpp", ["-lgcl", "-lpopdist"]);
  });
  beforeEach(({ skip }) => skip(!hasMpi(), "needs Open MPI"));
  const poprun = (...args) => run(["poprun", "--num-replicas=4", "--num-instances=2", program, ...args]);

  test("two instances share four replicas", () => {
    const { status, stdout, stderr } = poprun();
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    expect(stdout.trimEnd().split("\n").sort()).toEqual(
      [0, 1].flatMap((i) => [`[1,${i}]<stdout>:host 11 12 6`, `[1,${i}]<stdout>:sums 2 4`]),
    );
  });

  test.each([
    ["crash", [137], /Instance 1 was ended by SIGKILL/],
    ["3", [3], /Instance 1 failed with status 3\.\n$/],
    // Either instance may be the first to fail, and instance 0 does not catch its exception.
    [
      "0",
      [1, 134],
      /Instance 0 is at popdist.synchronize \(instances.cpp:\d+\), but instance 1 is at its end/,
    ],
  ])("the job ends with an instance that ends by %s", (ending, statuses, message) => {
    const { status, stderr } = poprun(ending);
    expect(stderr).toMatch(message);
    expect(statuses).toContain(status);
  });
});
