/** LLVM's debug information, as it is printed in IR. */
import { unescapeText } from "../source.js";

export class Metadata {
  readonly #texts: ReadonlyMap<string, string>;

  constructor(ir: string) {
    this.#texts = new Map(
      [...ir.matchAll(/^(!\d+) = (?:distinct )?!(.*)$/gm)].map(([, id, text]) => [id, text]),
    );
  }

  /** The node with an id such as `!12`; or, if there is none, one that has nothing. */
  node(id: string | undefined): MetadataNode {
    return new MetadataNode(this, this.#texts.get(id ?? "") ?? "");
  }

  all(kind: string): MetadataNode[] {
    return [...this.#texts.values()]
      .filter((text) => text.startsWith(`${kind}(`))
      .map((text) => new MetadataNode(this, text));
  }
}

export class MetadataNode {
  constructor(
    private readonly metadata: Metadata,
    private readonly text: string,
  ) {}

  /** Such as `DIFile`. */
  get kind(): string {
    return /^\w*/.exec(this.text)?.[0] ?? "";
  }

  /** The value of a key, or "". */
  get(key: string): string {
    const [, quoted, plain = ""] = new RegExp(`[( ]${key}: (?:"([^"]*)"|([^,)]*))`).exec(this.text) ?? [];
    return quoted === undefined ? plain : unescapeText(quoted, 16);
  }

  follow(key: string): MetadataNode {
    return this.metadata.node(this.get(key));
  }

  /** The nodes in the list that a key refers to. */
  list(key: string): MetadataNode[] {
    return (this.follow(key).text.match(/!\d+/g) ?? []).map((id) => this.metadata.node(id));
  }
}
