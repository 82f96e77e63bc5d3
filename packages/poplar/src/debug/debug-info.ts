import { PoplarError, show } from "../base/errors.js";
import { CallSite, describeLocation, type SourceLocation } from "./call-site.js";
import { copyValue, type ProfileValue } from "./profile-value.js";
import { closeStream, type DebugSerializationFormat, openStream, streamed } from "./streamer.js";

/** What any call that takes a debug context accepts. */
export type DebugContextLike = string | DebugContext | DebugInfo;

/** Says what a call is for: a name, and optionally the larger operation that it is part of. */
export class DebugContext {
  /** The last part of the path name. */
  readonly name: string;
  /** The operation that this is part of. */
  readonly parent: DebugInfo | undefined;
  /** @internal Set where the line is already known; otherwise the call that takes the context records its own. */
  site: CallSite | undefined;

  /** `new DebugContext("name")`, or C++'s `{parent, "name"}` as `new DebugContext(parent, "name")`. */
  constructor(parent: DebugContextLike = "", name = "", location?: SourceLocation) {
    if (parent instanceof DebugInfo) {
      this.parent = parent;
      this.name = name;
    } else if (typeof parent === "string") {
      this.name = joinNames(parent, name);
    } else if (parent instanceof DebugContext) {
      this.parent = parent.parent;
      this.name = joinNames(parent.name, name);
      this.site = parent.site;
    } else {
      const message = `A debug context must be a string, a DebugContext or a DebugInfo, but is ${show(parent)}. Options come after it.`;
      throw new PoplarError("invalid-argument", message);
    }
    if (location) this.site = new CallSite(location);
  }

  /** The names from the outermost operation down, joined by `/`. */
  getPathName(): string {
    return joinNames(this.parent?.getPathName() ?? "", this.name);
  }
}

export function joinNames(outer: string, inner: string): string {
  return outer && inner ? `${outer}/${inner}` : outer || inner;
}

let nextId = 1;

/** The record of one call, in one layer of the stack. It reaches the profile with everything that it made. */
export class DebugInfo {
  /** The part of the stack that made the call, such as `poplibs`. */
  readonly layer: string;
  /** The last part of the path name. */
  readonly name: string;
  /** The call that this one is part of. */
  readonly parent: DebugInfo | undefined;
  readonly #id = nextId++;
  readonly #site: CallSite;
  #values: Map<string, ProfileValue> | undefined;

  constructor(debugContext: DebugContextLike | undefined, layer: string) {
    const lender = debugContext instanceof DebugInfo && debugContext.lendsLocation();
    const context = lender ? debugContext.child() : new DebugContext(debugContext);
    this.layer = layer;
    this.name = context.name;
    this.parent = context.parent;
    this.#site = context.site ?? new CallSite();
    streamed?.push(this);
  }

  /**
   * Records every `DebugInfo` that is made from now on, for `closeStreamer` to write to `fileName` in Poplar's
   * layout. The format is JSON, unless it is given or the name ends in `.cbor`.
   */
  static initializeStreamer(fileName: string, format?: DebugSerializationFormat): void {
    openStream(fileName, format);
  }

  /** Writes the stream's file, as the end of the process also does. With no stream open, it does nothing. */
  static closeStreamer(): void {
    closeStream();
  }

  /** @internal True in the libraries' subclasses: what they make belongs to the line that called them. */
  protected lendsLocation(): boolean {
    return false;
  }

  /** @internal A context for a named part of this call, at this call's line. */
  child(name = ""): DebugContext {
    const context = new DebugContext(this, name);
    context.site = this.#site;
    return context;
  }

  /** Unique in this process, and increasing. A profile numbers its contexts afresh, from 1. */
  getId(): number {
    return this.#id;
  }

  /** The names from the outermost operation down, joined by `/`. */
  getPathName(): string {
    let path = this.name;
    for (let info = this.parent; info; info = info.parent) path = joinNames(info.name, path);
    return path;
  }

  /** The user's line that led to this call. */
  get location(): SourceLocation {
    return this.#site.location;
  }

  /** @internal The function that holds that line. */
  get functionName(): string {
    return this.#site.functionName;
  }

  /** What `setValue` recorded. */
  get values(): ReadonlyMap<string, ProfileValue> {
    return this.#values ?? new Map();
  }

  /** Records a value. As in Poplar the first one for a key stays; returns whether this was it. */
  setValue(key: string, value: ProfileValue): boolean {
    this.#values ??= new Map();
    if (this.#values.has(key)) return false;
    this.#values.set(key, copyValue(value));
    return true;
  }
}

/** What a message needs of a call. */
export type CallLabel = Pick<DebugInfo, "getPathName" | "location">;

/** `"path/name" (file:line)`, for a message. */
export function describeDebug(info: CallLabel): string {
  const name = info.getPathName();
  return `${name === "" ? "<unnamed>" : show(name)}${describeLocation(info.location)}`;
}

/** `If "name" (file:line)`. `label` is the class of the program. */
export function describeProgram(label: string, call: CallLabel | undefined): string {
  return call ? `${label} ${describeDebug(call)}` : label;
}

/** `variable "x" (file:line)`. */
export function describeVariable(isConstant: boolean, call: CallLabel): string {
  return `${isConstant ? "constant" : "variable"} ${describeDebug(call)}`;
}
