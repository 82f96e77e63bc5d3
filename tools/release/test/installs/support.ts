import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect } from "vitest";

/** Outside the checkout, so that nothing is found in its node_modules. */
export const makeScratch = () => mkdtempSync(join(tmpdir(), "emu-install-"));

/** Runs a program with none of the settings that the calling package manager put in the environment. */
export function run(cwd, program, ...args) {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(
      ([key]) => !/^(npm_(?!config_(registry|cafile|cache)$)|pnpm_|INIT_CWD|NODE_PATH)/.test(key),
    ),
  );
  return new Promise((resolve, reject) => {
    execFile(program, args, { cwd, env, maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
      error
        ? reject(new Error(`${program} ${args.join(" ")} failed:\n${stdout}\n${stderr}`))
        : resolve(stdout),
    );
  });
}

export const node = (cwd, ...args) => run(cwd, process.execPath, ...args);

/** The path of a command of one of this package's own dependencies. */
export const tool = (name) => join(import.meta.dirname, "..", "..", "node_modules", ".bin", name);

export function emptyProject(scratch, name) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(
    join(folder, "package.json"),
    JSON.stringify({ name: "consumer", private: true, type: "module" }),
  );
  return folder;
}

/** Compiles the first example of a package's installed README as strict TypeScript, runs it, and checks its output. */
export async function runReadmeExample(project, name) {
  const readme = readFileSync(join(project, "node_modules", "@emu", name, "README.md"), "utf8");
  const [, code, output] = /^```ts\n(.*?)^```\n(?:\s*^```text\n(.*?)^```)?/ms.exec(readme);
  writeFileSync(join(project, `${name}.ts`), code);
  const typeRoots = [dirname(dirname(createRequire(import.meta.url).resolve("@types/node/package.json")))];
  const compilerOptions = {
    strict: true,
    module: "nodenext",
    target: "es2022",
    skipLibCheck: false,
    types: ["node"],
    typeRoots,
  };
  writeFileSync(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions, files: [`${name}.ts`] }));
  await run(project, tool("tsc"));
  const printed = await node(project, `${name}.js`);
  expect(printed.trimEnd()).toBe(output?.trimEnd() ?? printed.trimEnd());
}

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
