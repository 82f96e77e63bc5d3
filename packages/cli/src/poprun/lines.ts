/** Puts the instances' lines together again: mpirun cuts them anywhere, tags each piece, and mixes the pieces. */
import { StringDecoder } from "node:string_decoder";

/** Whose text it is: an instance's, or with `undefined` mpirun's own. */
export type Writer = number | undefined;

const TAG = /\[(?:\d+|[\w.-]+@\d+),(\d+)\]<std(?:out|err|diag)>:/;
/** What may be the start of a tag and its padding, at the end of what has come. */
const CUT_TAG = /\[[\w.@-]{0,80}(?:,\d*(?:\](?:<[a-z]{0,7}(?:>:?)?)?)?)?$/;
const MAX_PROMPT_BYTES = 1000;

/** Takes one stream. Text is kept as bytes until its line is whole, since a cut may fall inside a character. */
export class Lines {
  #unread = "";
  #writer: Writer;
  readonly #begun = new Map<Writer, string>();
  readonly #decoders = new Map<Writer, StringDecoder>();

  /** With `padding`, the stream has tags, and that follows each. Without, all of it is instance 0's. */
  constructor(
    private readonly onText: (writer: Writer, text: string) => void,
    private readonly padding?: string,
  ) {}

  push(chunk: Buffer): void {
    const text = this.#unread + chunk.toString("latin1");
    if (this.padding === undefined) {
      for (const piece of text.split(/(?<=\n)/)) this.#add(0, piece);
      return;
    }
    this.#unread = CUT_TAG.exec(text)?.[0] ?? "";
    this.#addTagged(text.slice(0, text.length - this.#unread.length));
  }

  #addTagged(text: string): void {
    const pieces = text.split(new RegExp(`${TAG.source}(?:${this.padding})?`));
    for (const [i, piece] of pieces.entries())
      if (i % 2 === 1) this.#writer = Number(piece);
      else
        for (const line of piece.split(/(?<=\n)/)) {
          this.#add(this.#writer, line);
          if (line.endsWith("\n")) this.#writer = undefined;
        }
  }

  /** Passes on the short lines that have no end yet, such as prompts. A long one is more likely still on its way. */
  flush(longest = MAX_PROMPT_BYTES): void {
    for (const [writer, text] of [...this.#begun]) if (text.length <= longest) this.#emit(writer);
  }

  end(): void {
    this.#addTagged(this.#unread);
    this.#unread = "";
    this.flush(Infinity);
  }

  #add(writer: Writer, piece: string): void {
    if (piece === "") return;
    this.#begun.set(writer, (this.#begun.get(writer) ?? "") + piece);
    // A progress bar draws over its line, and never ends it.
    if (piece.endsWith("\n") || piece.includes("\r")) this.#emit(writer);
  }

  #emit(writer: Writer): void {
    const decoder = this.#decoders.get(writer) ?? new StringDecoder();
    this.#decoders.set(writer, decoder);
    const text = decoder.write(Buffer.from(this.#begun.get(writer) ?? "", "latin1"));
    this.#begun.delete(writer);
    this.onText(writer, text);
  }
}
