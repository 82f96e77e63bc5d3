// Runs the GitHub workflow's own steps, and .ci/run, in a small tree whose pnpm is a stand-in.
import { spawnSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { REPOSITORY } from "@emu/testing";
import { load } from "js-yaml";
import { describe, expect, onTestFinished, test } from "vitest";

const { permissions, jobs } = load(readFileSync(join(REPOSITORY, ".github/workflows/ci.yml"), "utf8"));
const SUITES = ["packages/a/test/shared/one.test.ts", "tools/b/test/shared/two.test.ts"];

/** Each set of tests is one test. That of `test:shared` skips without the data, and so does the one that `SKIPS` names. */
const NPX = `#!/bin/bash
status=passed
[[ $3 == "$SKIPS" || ($3 == test:shared && ! -d ../shared/onnx) ]] && status=skipped
[[ $3 != test* ]] || echo '{"testResults": [{"assertionResults": [{"status": "'$status'", "fullName": "'$3'"}]}]}' > "$EMU_TEST_RESULTS/$3"`;

function checkout() {
  const scratch = mkdtempSync(join(tmpdir(), "emu-workflow-"));
  onTestFinished(() => rmSync(scratch, { recursive: true }));
  const cwd = join(scratch, "emu");
  for (const path of [".ci", "tools/release/set-repository.mjs", "packages/gcl/package.json"])
    cpSync(join(REPOSITORY, path), join(cwd, path), { recursive: true });
  const write = (path, text = "") => {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text, { mode: 0o755 });
  };
  write("bin/npx", NPX);
  for (const program of ["dpkg", "micromamba"]) write(`bin/${program}`, "#!/bin/sh\n");

  const shell = (script, variables = {}) => {
    const env = { PATH: join(cwd, "bin") + delimiter + process.env.PATH, HOME: scratch, ...variables };
    const flags = ["--noprofile", "--norc", "-eo", "pipefail", "-c"];
    const { status, stdout } = spawnSync("bash", [...flags, script], { cwd, env, encoding: "utf8" });
    return { status, lines: stdout.trimEnd().split("\n") };
  };
  return { cwd, write, shell };
}

/** Enough of GitHub's expressions for this workflow's: comparisons that `&&` joins. What is not set is "". */
const holds = (condition, context) =>
  condition.split(" && ").every((comparison) => {
    const [, name, operator, text] = /^(\S+) ([=!]=) '(.*)'$/.exec(comparison);
    return ((context[name] ?? "") === text) === (operator === "==");
  });

/** The one step of `check` that runs .ci/run when the repository variable is `url`. */
function checkingStep(url) {
  const steps = jobs.check.steps.filter(
    (step) => step.run?.includes(".ci/run") && holds(step.if, { "vars.SHARED_DATA_URL": url }),
  );
  expect(steps).toHaveLength(1);
  return steps[0].run;
}

describe.runIf(process.platform === "linux")("the checks", () => {
  test("pass in a fork with no variables, and list the suites that they left out", () => {
    const { write, shell } = checkout();
    for (const suite of SUITES) write(suite);
    const { status, lines } = shell(checkingStep(undefined));
    expect(lines.slice(-3)).toEqual([
      ...SUITES.map((suite) => `left out, since it reads the outside data: ${suite}`),
      "3 passed, 0 failed",
    ]);
    expect(status).toBe(0);
  });

  test("fail in a fork if any other test skips", () => {
    const { status, lines } = checkout().shell(checkingStep(undefined), { SKIPS: "test" });
    expect([status, lines.at(-1)]).toEqual([1, "2 passed, 1 failed"]);
  });

  test("fail without the data, unless they are told to leave it out", () => {
    const { shell } = checkout();
    const { status, lines } = shell("bash .ci/run");
    expect([status, ...lines.slice(-2)]).toEqual([1, "skipped: test:shared", "3 passed, 1 failed"]);
    expect(shell("bash .ci/run --without").status).toBe(2);
  });

  test("leave nothing out if the data has an address, and fail if nothing is there", ({ skip }) => {
    skip(spawnSync("curl", ["--version"]).status !== 0, "needs curl");
    const { cwd, write, shell } = checkout();
    const SHARED_DATA_URL = pathToFileURL(join(cwd, "data.tgz")).href;
    const step = checkingStep(SHARED_DATA_URL);
    expect(shell(step, { SHARED_DATA_URL }).status).not.toBe(0);
    write("onnx/case");
    shell("rmdir ../shared; tar -czf data.tgz onnx");
    const { status, lines } = shell(step, { SHARED_DATA_URL });
    expect([status, ...lines.slice(-2)]).toEqual([0, "== installs", "4 passed, 0 failed"]);
  });
});

test("only the suites that a fork leaves out ask for the outside data", () => {
  const folders = ["packages", "tools"].flatMap((parent) =>
    readdirSync(join(REPOSITORY, parent)).map((name) => `${parent}/${name}/test`),
  );
  const readers = ["docs/test", ...folders]
    .filter((folder) => existsSync(join(REPOSITORY, folder)))
    .flatMap((folder) =>
      readdirSync(join(REPOSITORY, folder), { recursive: true }).map((file) => join(folder, file)),
    )
    .filter(
      (path) => path.endsWith(".ts") && /sharedPath\(/.test(readFileSync(join(REPOSITORY, path), "utf8")),
    );
  expect(readers.length).toBeGreaterThan(0);
  expect(readers.filter((path) => basename(dirname(path)) !== "shared")).toEqual([]);
});

describe("publishing", () => {
  const { publish } = jobs;

  test("waits for the checks of main, in a repository whose owner has asked for it", () => {
    const on = (ref, asked) => holds(publish.if, { "github.ref": ref, "vars.PUBLISH_TO_NPM": asked });
    expect(publish.needs).toBe("check");
    expect([on("refs/heads/main", "true"), on("refs/heads/main"), on("refs/pull/1/merge", "true")]).toEqual([
      true,
      false,
      false,
    ]);
  });

  test("alone may ask for an identity token, has an npm that uses the token, and needs no secret", () => {
    expect([permissions, jobs.check.permissions]).toEqual([{ contents: "read" }, undefined]);
    expect(publish.permissions["id-token"]).toBe("write");
    const node = publish.steps.find(({ uses }) => uses?.startsWith("actions/setup-node"));
    expect(node.with["node-version"]).toBeGreaterThanOrEqual(24);
    expect(JSON.stringify(jobs).match(/secrets\.\w+/g)).toEqual(["secrets.GITHUB_TOKEN"]);
  });

  test.runIf(process.platform === "linux")("names the workflow's own repository in each package", () => {
    const { cwd, shell } = checkout();
    const { run } = publish.steps.find((step) => step.run?.includes("GITHUB_REPOSITORY"));
    shell(run, { GITHUB_SERVER_URL: "https://git.example", GITHUB_REPOSITORY: "Owner/fork" });
    expect(JSON.parse(readFileSync(join(cwd, "packages/gcl/package.json"), "utf8")).repository).toEqual({
      type: "git",
      url: "git+https://git.example/Owner/fork.git",
      directory: "packages/gcl",
    });
  });
});
