/** Serves one program: makes its calls in order, and asks it for memory and callbacks. */
import { PoplarError } from "@emu/poplar";
import { type Frame, setForeignFrame, show } from "@emu/poplar/internal";
import { type Channel, Closed } from "./channel.js";
import type { Peer } from "./peer.js";
import { Reply, Request } from "./protocol.js";
import { Slots } from "./slots.js";
import { type Conversions, Decoder, encodeMessage, Failure } from "./values.js";

export type Callable = (...args: unknown[]) => unknown;

/** What the server needs to know of the program's language. */
export interface Language extends Conversions {
  /** The function that a call's name stands for. */
  resolve(name: string): Callable;
  /** Makes an argument that was lent to a callback hold what the callback left in its parameter. */
  assign(lent: unknown, value: unknown): void;
  /** The class and the message of the exception for an error of the named call. */
  describe(name: string, error: unknown): { exception: string; message: string };
  /** Called as the program ends well. An error fails the program. */
  finish(): void;
}

/** A call site: a function, and the line of the program that calls the function. */
interface Site {
  readonly name: string;
  readonly frame: Frame;
  callable?: Callable;
}

/** Stands for what the server does unasked, such as disposing of an object. */
const HOUSEKEEPING: Site = { name: "poplar::", frame: { location: { file: "", line: 0 }, functionName: "" } };

const DEFERRED =
  "\nThe call was one of many from its line, which are sent in batches, so a later call throws its error. " +
  "With EMU_SYNC=1 in the environment, every call throws its own.";

export class Server implements Peer {
  readonly #slots = new Slots();
  readonly #sites: Site[] = [];
  readonly #decoder: Decoder;
  /** For each of the program's threads, the first error of a deferred call that the thread has not been told of. */
  readonly #untold = new Map<number, Failure>();
  #thread = 0;
  /** What was printed while the program was not listening. */
  #unprinted: [isError: boolean, text: string][] = [];
  #isHeard = false;
  #calls = 0;
  /** The innermost `Call` that is under way, counting them from 1. */
  runningCall = 0;

  constructor(
    private readonly channel: Channel,
    private readonly language: Language,
  ) {
    this.#decoder = new Decoder(channel, this.#slots, this, language);
  }

  /** Returns once the program has ended. */
  serve(): void {
    try {
      this.#serveUntilReturn();
    } catch (error) {
      if (!(error instanceof Closed)) throw error;
    }
  }

  /** The program prints the text, which keeps its order with the program's own output. */
  print(isError: boolean, text: string): void {
    this.#unprinted.push([isError, text]);
    if (this.#isHeard) this.#sendPrinted();
  }

  read(address: bigint, into: Uint8Array): void {
    this.#send(Reply.Read, [address, into.length]);
    this.channel.readBare(into);
  }

  write(address: bigint, bytes: Uint8Array): void {
    this.#send(Reply.Write, [address, bytes.length]);
    this.channel.write(bytes);
  }

  callBack(invoker: bigint, target: bigint, args: unknown[]): unknown {
    this.#send(Reply.Callback, [invoker, target, args]);
    this.#isHeard = false;
    const kind = this.#serveUntilReturn();
    this.#isHeard = true;
    this.#throwUntold();
    if (kind === Request.Throw) throw new Error("an exception of the program's");
    const [result, ...left] = this.#decoder.value() as unknown[];
    for (const [i, value] of left.entries())
      if (value !== undefined && value !== args[i]) this.language.assign(args[i], value);
    return result;
  }

  /** Returns the kind of the message that ends a callback. */
  #serveUntilReturn(): number {
    const { channel } = this;
    for (;;) {
      const kind = channel.next();
      switch (kind) {
        case Request.Defer:
          this.#defer(this.#sites[channel.word()], channel.word());
          break;
        case Request.Call:
          this.#call(this.#sites[channel.word()]);
          break;
        case Request.Release:
          while (channel.at < channel.end) this.#release(channel.word());
          break;
        case Request.DefineString:
          this.#decoder.strings.push(channel.bytes.toString("utf8", channel.at, channel.end));
          break;
        case Request.DefineSite: {
          const line = channel.word();
          const [name, file, functionName] = this.#strings(3);
          this.#sites.push({ name, frame: { location: { file, line }, functionName } });
          break;
        }
        case Request.Environment:
          this.#setEnvironment(this.#strings(2));
          break;
        case Request.Thread:
          this.#thread = channel.word();
          break;
        case Request.Finish:
          this.#finish();
          break;
        case Request.Synchronise:
          this.#send(Reply.Result, []);
          break;
        default:
          return kind;
      }
    }
  }

  #finish(): void {
    try {
      if (this.#untold.size === 0) this.language.finish();
    } catch (error) {
      this.#tellLater(this.#failure(HOUSEKEEPING, error, ""));
    }
    const [failure] = this.#untold.values();
    if (failure) this.#send(Reply.Error, [failure.exception, failure.message]);
    else this.#send(Reply.Result, []);
  }

  #release(slot: number): void {
    try {
      this.#slots.release(slot);
    } catch (error) {
      this.#tellLater(this.#failure(HOUSEKEEPING, error, ""));
    }
  }

  #setEnvironment([folder, options]: string[]): void {
    process.env.POPLAR_ENGINE_OPTIONS = options;
    try {
      // The folder that is left may be gone, so its name is not asked for.
      if (folder !== "") process.chdir(folder);
    } catch (cause) {
      const message = `The emulator cannot enter the program's current folder, ${show(folder)}. Run the program from another.`;
      this.#tellLater(this.#failure(HOUSEKEEPING, new PoplarError("read-failed", message, { cause }), ""));
    }
  }

  #tellLater(failure: Failure): void {
    if (!this.#untold.has(this.#thread)) this.#untold.set(this.#thread, failure);
  }

  #strings(count: number): string[] {
    return Array.from({ length: count }, () => this.#decoder.value() as string);
  }

  #defer(site: Site, slot: number): void {
    let result: unknown;
    try {
      result = this.#invoke(site, this.#decoder.value() as unknown[]);
    } catch (error) {
      const failure = this.#failure(site, error, DEFERRED);
      this.#tellLater(failure);
      result = failure;
    }
    if (slot !== 0) this.#slots.set(slot, result);
  }

  #call(site: Site): void {
    const outer = this.runningCall;
    this.runningCall = ++this.#calls;
    this.#isHeard = true;
    try {
      this.#throwUntold();
      this.#decoder.inOut = undefined;
      const args = this.#decoder.value() as unknown[];
      const inOut = this.#decoder.inOut ?? [];
      this.#send(Reply.Result, [this.#invoke(site, args), ...inOut]);
    } catch (error) {
      const { exception, message } = this.#failure(site, error, "");
      this.#send(Reply.Error, [exception, message]);
    }
    this.#isHeard = false;
    this.runningCall = outer;
  }

  #invoke(site: Site, args: unknown[]): unknown {
    site.callable ??= this.language.resolve(site.name);
    const outer = setForeignFrame(site.frame);
    try {
      return site.callable(...args);
    } finally {
      setForeignFrame(outer);
    }
  }

  #throwUntold(): void {
    const failure = this.#untold.get(this.#thread);
    if (!failure) return;
    this.#untold.delete(this.#thread);
    // The call that throws is not the one at fault, so a handler of that call's errors may swallow this one.
    this.print(true, `Warning: ${failure.message}\n`);
    throw failure;
  }

  #failure({ name, frame }: Site, error: unknown, note: string): Failure {
    // An engine wraps what its callbacks throw.
    for (let cause = error; cause; cause = (cause as Error).cause) {
      if (cause instanceof Closed) throw cause;
      if (cause instanceof Failure) return cause;
    }
    const { exception, message } = this.language.describe(name, error);
    const { file, line } = frame.location;
    return new Failure(exception, `${file === "" ? "" : `${file}:${line}: `}${message}${note}`);
  }

  #send(kind: number, contents: readonly unknown[]): void {
    const message = encodeMessage(kind, contents, this.#slots, this.language);
    this.#sendPrinted();
    this.channel.write(message);
  }

  #sendPrinted(): void {
    for (const printed of this.#unprinted.splice(0))
      this.channel.write(encodeMessage(Reply.Print, printed, this.#slots, this.language));
  }
}
