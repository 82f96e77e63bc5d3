/** What a path leads to, through any links, whether or not a file is there yet. */
import type { Stats } from "node:fs";
import { nodeModule, nodeProcess } from "./node.js";

const PURPOSE = "Writing a file";
/** Linux's own limit. */
const MAX_LINKS = 40;

export interface Destination {
  /** The absolute path, with no link in it. */
  readonly place: string;
  /** Of what is there now. */
  readonly stats: Stats | undefined;
  /** The open file of this process that the path names, as `/dev/stdout` does. */
  readonly descriptor: number | undefined;
  /** Whether it is a pipe, a device or a descriptor, which takes bytes as they come and cannot be replaced. */
  readonly isStream: boolean;
}

export function systemError(code: string): Error {
  return Object.assign(new Error(code), { code });
}

function descriptorAt(place: string): number | undefined {
  const [, process, number] = /^\/(?:dev|proc\/(\d+)(?:\/task\/\d+)?)\/fd\/(\d+)$/.exec(place) ?? [];
  return number && (!process || Number(process) === nodeProcess?.pid) ? Number(number) : undefined;
}

/** `realpath` stops at what does not exist, and `resolve` takes `..` after a link for the link's own folder. */
function placeOf(path: string, links = 0): string {
  const fs = nodeModule("node:fs", PURPOSE);
  const { basename, dirname, isAbsolute, join, resolve, sep } = nodeModule("node:path", PURPOSE);
  if (links > MAX_LINKS) throw systemError("ELOOP");
  if (dirname(path) === path) return resolve(path);
  const folder = placeOf(dirname(path), links);
  const place = join(folder, basename(path));
  if (descriptorAt(place) !== undefined || !fs.lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink())
    return place;
  const target = fs.readlinkSync(place);
  return placeOf(isAbsolute(target) ? target : folder + sep + target, links + 1);
}

/** Throws the system's error for a path that cannot be followed. */
export function destinationOf(path: string): Destination {
  const { statSync } = nodeModule("node:fs", PURPOSE);
  const place = placeOf(path);
  // The system goes first, since it refuses some links, such as a stranger's in /tmp.
  const stats = statSync(path, { throwIfNoEntry: false }) ?? statSync(place, { throwIfNoEntry: false });
  const descriptor = descriptorAt(place);
  const isSpecial = stats !== undefined && !stats.isFile() && !stats.isDirectory();
  return { place, stats, descriptor, isStream: isSpecial || descriptor !== undefined };
}
