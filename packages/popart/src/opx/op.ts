import type { Attributes, AttributeValue } from "./attributes.js";

/** Names an operator. `version` is the first version of its domain that has it. */
export interface OperatorIdentifier {
  readonly domain: string;
  readonly type: string;
  readonly version: number;
}

/** One use of an operator in a model. */
export class Op<A = Attributes> {
  /** @internal */
  constructor(
    /** Its `version` is the one that the model imports. */
    readonly opid: OperatorIdentifier,
    /** The node's name. */
    readonly name: string,
    /** With the declared defaults filled in. */
    readonly attributes: A,
    /** @internal */
    readonly popartRules = false,
  ) {}

  hasAttribute(name: string): boolean {
    return (
      Object.hasOwn(this.attributes as Attributes, name) &&
      (this.attributes as Attributes)[name] !== undefined
    );
  }

  /** The attribute, or `fallback` if the node lacks it. */
  getAttribute(name: string, fallback: number): number;
  getAttribute(name: string, fallback: string): string;
  getAttribute<T extends AttributeValue | undefined = AttributeValue | undefined>(
    name: string,
    fallback?: T,
  ): T;
  getAttribute(name: string, fallback?: AttributeValue): AttributeValue | undefined {
    return this.hasAttribute(name) ? (this.attributes as Attributes)[name] : fallback;
  }
}
