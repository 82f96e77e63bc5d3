import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { REPOSITORY } from "@emu/testing";
import { transformSync } from "esbuild";
import { expect } from "vitest";

/** Outside the checkout, so that nothing is found in its node_modules. */
export const makeScratch = () => mkdtempSync(join(tmpdir(), "emu-install-"));

/** Package managers take what they can from their caches, and ask the registry for nothing else. */
const FRUGAL = {
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
  npm_config_fund: "false",
  npm_config_update_notifier: "false",
};

/** Runs a program with none of the settings that the calling package manager and turbo put in the environment. */
export function run(cwd, program, ...args) {
  const inherited = Object.entries(process.env).filter(
    ([key]) => !/^(npm_(?!config_(registry|cafile|cache)$)|pnpm_|INIT_CWD|NODE_PATH|TURBO_)/.test(key),
  );
  const env = { ...Object.fromEntries(inherited), ...FRUGAL, TURBO_TELEMETRY_DISABLED: "1" };
  return new Promise((resolve, reject) => {
    execFile(program, args, { cwd, env, maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
      error
        ? reject(new Error(`${program} ${args.join(" ")} failed:\n${stdout}\n${stderr}`))
        : resolve(stdout),
    );
  });
}

export const shell = (cwd, script, ...args) => run(cwd, "bash", "--norc", "-euc", script, ...args);

/** The manual's steps under a heading, with the values that it tells the reader to set. */
export function stepsOfManual(heading, values) {
  const page = readFileSync(join(REPOSITORY, "docs", "getting-started.md"), "utf8");
  let [, steps] = new RegExp(`^#+ ${heading}\n.*?^\`\`\`sh\n(.*?)^\`\`\``, "ms").exec(page);
  for (const [name, value] of Object.entries(values)) {
    const line = new RegExp(`^${name}=.*$`, "m");
    expect(steps).toMatch(line);
    steps = steps.replace(line, () => `${name}=${value}`);
  }
  return steps;
}

export const node = (cwd, ...args) => run(cwd, process.execPath, ...args);

export function emptyProject(scratch, name) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(
    join(folder, "package.json"),
    JSON.stringify({ name: "consumer", private: true, type: "module" }),
  );
  return folder;
}

/** The first example of a package's installed README. */
function readmeExample(project, name) {
  const readme = readFileSync(join(project, "node_modules", "@emu", name, "README.md"), "utf8");
  const [, code, output = ""] = /^```ts\n(.*?)^```\n(?:\s*^```text\n(.*?)^```)?/ms.exec(readme);
  return { code, output };
}

/** Checks the example, and the installed declarations that it reaches, as strict TypeScript. */
export async function checkReadmeExample(project, name) {
  writeFileSync(join(project, `${name}.ts`), readmeExample(project, name).code);
  const typeRoots = [dirname(dirname(createRequire(import.meta.url).resolve("@types/node/package.json")))];
  const compilerOptions = {
    strict: true,
    module: "nodenext",
    target: "es2022",
    noEmit: true,
    skipLibCheck: false,
    skipDefaultLibCheck: true,
    types: ["node"],
    typeRoots,
  };
  writeFileSync(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions, files: [`${name}.ts`] }));
  await run(project, join(REPOSITORY, "node_modules", ".bin", "tsc"));
}

/** Runs the example, which must print what the README says. */
export async function runReadmeExample(project, name) {
  const { code, output } = readmeExample(project, name);
  writeFileSync(join(project, `${name}.js`), transformSync(code, { loader: "ts", target: "es2022" }).code);
  // With a compiler, the sdk's example would spend half a minute on a library that the C++ projects build anyway.
  const settings = name === "sdk" ? ["PATH=/nonexistent", "CXX="] : [];
  const printed = await run(project, "env", ...settings, process.execPath, `${name}.js`);
  expect(printed.trimEnd()).toBe(output.trimEnd());
  if (name !== "sdk") return;
  expect(readdirSync(join(project, "emu-sdk", "python"))).toContain("popart");
  for (const part of ["client", "include"]) {
    const [installed, own] = ["node_modules/@emu", join(REPOSITORY, "packages")].map((parent) =>
      readdirSync(resolve(project, parent, "sdk", part), { recursive: true }).sort(),
    );
    expect(installed).toEqual(own);
  }
}

/** The packages of ours that a project has. */
export const installedIn = (project) => readdirSync(join(project, "node_modules", "@emu")).sort();

const WRITE_MODEL = `
  import { writeFileSync } from "node:fs";
  import { Builder, TensorInfo } from "@emu/popart";
  const builder = new Builder();
  const [a, b] = ["a", "b"].map((name) => builder.addInputTensor(new TensorInfo("FLOAT", [256, 256]), name));
  builder.addOutputTensor(builder.aiOnnx.matmul([a, b], {}, "product"));
  writeFileSync("model.onnx", builder.getModelProto());`;

/** Has the installed command run a model on two threads, to the same bytes as on one, and write a report. */
export async function runCommand(project) {
  await node(project, "--input-type=module", "-e", WRITE_MODEL);
  const emu = join(project, "node_modules", ".bin", "emu");
  for (const threads of ["1", "2"])
    await run(
      project,
      emu,
      "run",
      "model.onnx",
      "--threads",
      threads,
      "--outputs",
      threads,
      "--report",
      "report.html",
    );
  const [one, two] = ["1", "2"].map((folder) =>
    readFileSync(join(project, folder, readdirSync(join(project, folder))[0])),
  );
  expect(one.length).toBeGreaterThan(256 * 256 * 4);
  expect(two.equals(one)).toBe(true);
  expect(readFileSync(join(project, "report.html"), "utf8")).toMatch(/^<!doctype html>/i);
}

/** Has the installed command run two instances, which find koffi and each other. */
export async function runInstances(project) {
  const program =
    'import { allGather, getInstanceIndex } from "@emu/popdist"; console.log(allGather(Int8Array.of(getInstanceIndex())).join());';
  writeFileSync(join(project, "instance.js"), program);
  const emu = join(project, "node_modules", ".bin", "emu");
  const printed = await run(project, emu, "poprun", "--num-replicas=2", "--num-instances=2", "instance.js");
  expect(printed.split("\n").sort()).toEqual(["", "[1,0]<stdout>:0,1", "[1,1]<stdout>:0,1"]);
}
