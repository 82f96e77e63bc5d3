/** Finds out before the work, and not after, that a result would destroy an input or has nowhere to go. */
import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { PoplarError } from "@emu/poplar";
import { checkWritable, destinationOf, getOrCreate, show } from "@emu/poplar/internal";
import { UsageError } from "../terminal/errors.js";
import type { Terminal } from "../terminal/terminal.js";
import { lookUp } from "./write.js";

const STDOUT = 1;

interface Claim {
  /** What the file is to the command, such as `--report` or `the model`. */
  readonly role: string;
  readonly path: string;
  /** A result that `mayWrite` gets only a warning for sharing its file with another. A stream takes both. */
  readonly use: "read" | "write" | "mayWrite" | "stream";
  /** Of an input, the role of the result that may replace it. */
  readonly successor?: string;
}

/** The same for every name of a plain file that exists. A pipe or a device loses nothing by being used twice. */
function identityOf(path: string): string | undefined {
  try {
    // The system finds nothing at new/../model.onnx, but a write does.
    const stats = statSync(existsSync(path) ? path : destinationOf(path).place, { bigint: true });
    return stats.isFile() && stats.ino !== 0n ? `${stats.dev}:${stats.ino}` : undefined;
  } catch {
    return undefined;
  }
}

function named(first: Claim, second: Claim): string {
  const what =
    first.path === second.path ? show(first.path) : `One file, ${show(first.path)} or ${show(second.path)},`;
  return `${what} is named twice, by ${first.role} and ${second.role}.`;
}

/** The files of one command. Each method throws if its file is at odds with an earlier one, and ignores an absent path. */
export class FileClaims {
  /** By a file's identity, or by its place if the file is new. */
  readonly #claims = new Map<string, Claim[]>();
  /** The folders that results will be in, each with one such result. */
  readonly #folders = new Map<string, Claim>();

  /** `use` is that of the results in files. */
  constructor(
    private readonly terminal: Terminal,
    private readonly use: "write" | "mayWrite" = "write",
  ) {}

  reads(role: string, path: string | undefined, successor?: string): void {
    const identity = path && identityOf(path);
    if (identity) this.#add(identity, { role, path, use: "read", successor });
  }

  writes(role: string, path: string | undefined): void {
    if (path === undefined) return;
    const destination = lookUp(path);
    // Writing over an input is reported first, since a folder that is read-only matters less.
    const claim = this.#addResult({ role, path, use: this.use }, destination);
    try {
      checkWritable(path);
    } catch (error) {
      if (error instanceof PoplarError) error.prefix(`${role}: `);
      throw error;
    }
    if (destination?.descriptor === STDOUT) this.terminal.leaveStdout();
    if (destination && !destination.isStream) this.#checkNesting(destination.place, claim);
  }

  /** For a result that the command can do without. */
  mayWrite(role: string, path: string): void {
    this.#addResult({ role, path, use: "mayWrite" }, lookUp(path));
  }

  #addResult(result: Claim, destination: ReturnType<typeof lookUp>): Claim {
    const claim: Claim = destination?.isStream ? { ...result, use: "stream" } : result;
    const key = identityOf(claim.path) ?? destination?.place;
    if (key) this.#add(key, claim);
    return claim;
  }

  #add(key: string, claim: Claim): void {
    const earlier = getOrCreate(this.#claims, key, (): Claim[] => []);
    for (const other of earlier) this.#checkPair(other, claim);
    earlier.push(claim);
  }

  #checkPair(first: Claim, second: Claim): void {
    const [input, other] = first.use === "read" ? [first, second] : [second, first];
    if (input.use === "read") {
      if (other.use === "read" || input.successor === other.role) return;
      throw new UsageError(
        "usage",
        `${named(input, other)} An input is never written over: give ${other.role} another path.`,
      );
    }
    if (first.use === "stream" && second.use === "stream") return;
    if (first.use === "write" && second.use === "write")
      throw new UsageError("usage", `${named(first, second)} They need a file each.`);
    this.terminal.tell(`warning: ${named(first, second)} Only one of them will be kept.`);
  }

  /** A path that is not there yet may be one result's file and another's folder. */
  #checkNesting(place: string, claim: Claim): void {
    const refuse = (file: Claim, inner: Claim): never => {
      throw new UsageError(
        "usage",
        `${show(file.path)} is a file for ${file.role}, and a folder for ${inner.role}. Give one another path.`,
      );
    };
    const inner = this.#folders.get(place);
    if (inner) refuse(claim, inner);
    for (let folder = dirname(place); !this.#folders.has(folder); folder = dirname(folder)) {
      const file = this.#claims.get(folder)?.[0];
      if (file) refuse(file, claim);
      this.#folders.set(folder, claim);
    }
  }
}
