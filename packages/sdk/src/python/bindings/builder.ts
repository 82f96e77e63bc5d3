/** The Builder. TypeScript's scopes take a body, and Python's are entered and left. */
import { Builder, type HostTensor, type ModelSource, type TensorInfo } from "@emu/popart";
import { type DebugContextLike, PoplarError } from "@emu/poplar";
import type { Callable } from "../../bridge/server.js";
import type { Bindings } from "../../common/bindings.js";
import { methodNamed } from "./methods.js";

type Scope = readonly [method: string, args: readonly unknown[]];

/** Where a tensor is kept changes no result, so TypeScript has no such method. */
export const IDLE_SCOPE = "outputTensorLocation";

export class ScopedBuilder {
  constructor(
    readonly builder: Builder,
    /** The `with` blocks that are open, outermost first. A subgraph's builder shares them. */
    readonly scopes: Scope[] = [],
  ) {}

  inScopes<T>(body: () => T, depth = 0): T {
    if (depth === this.scopes.length) return body();
    const [method, args] = this.scopes[depth];
    const inner = (): T => this.inScopes(body, depth + 1);
    if (method === IDLE_SCOPE) return inner();
    return (this.builder as unknown as Record<string, Callable>)[method](...args, inner) as T;
  }
}

export function builderMethod(name: string): Callable | undefined {
  const method = methodNamed([Builder], name);
  return (
    method &&
    ((self, ...args) => {
      const scoped = self as ScopedBuilder;
      return scoped.inScopes(() => method(scoped.builder, args));
    })
  );
}

/** The fields that differ from their defaults. */
type Settings = Readonly<Record<string, unknown>> | undefined;

function refuse(what: string, settings: Settings, key: string, advice: string): void {
  if (settings?.[key] !== undefined)
    throw new PoplarError("not-emulated", `Only the default ${key} of ${what} is emulated. ${advice}`);
}

export const BUILDER: Bindings = {
  calls: {
    "Builder.create": (model: ModelSource | undefined, opsets: Record<string, number> | undefined) => {
      const options = { opsets, popartRules: true };
      return new ScopedBuilder(model === undefined ? new Builder(options) : new Builder(model, options));
    },
    "Builder.createSubgraphBuilder": ({ builder, scopes }: ScopedBuilder) =>
      new ScopedBuilder(builder.createSubgraphBuilder(), scopes),
    "Builder.enterScope": (self: ScopedBuilder, ...scope: Scope) => {
      // An empty body finds a bad argument at the `with`.
      new ScopedBuilder(self.builder, [scope]).inScopes(() => {});
      self.scopes.push(scope);
    },
    [`Builder.${IDLE_SCOPE}`]: ({ builder }: ScopedBuilder, id: string) =>
      void builder.getAllNodeAttributeNames(id),
    "Builder.leaveScope": ({ scopes }: ScopedBuilder) => void scopes.pop(),
    "Builder.addInputTensor": (
      self: ScopedBuilder,
      settings: Settings,
      info: TensorInfo,
      context: DebugContextLike,
    ) => {
      refuse("InputSettings", settings, "replicatedStreamMode", "Feed each replica its own copy.");
      return self.inScopes(() => self.builder.addInputTensor(info, context));
    },
    "Builder.addInitializedInputTensor": (
      self: ScopedBuilder,
      settings: Settings,
      tensor: HostTensor,
      context: DebugContextLike,
    ) => {
      for (const key of ["sharedVariableDomain", "retrievalMode"])
        refuse(
          "VariableSettings",
          settings,
          key,
          "All replicas share each weight here, so leave the settings out.",
        );
      return self.inScopes(() => self.builder.addInitializedInputTensor(tensor, context));
    },
    "Builder.customOp": (
      self: ScopedBuilder,
      [type, version, domain]: [string, number, string],
      inputs: string[],
      attributes: Record<string, unknown>,
      numOutputs: number,
      name: DebugContextLike,
    ) =>
      self.inScopes(() =>
        self.builder.customOp({ domain, type, version }, inputs, numOutputs, attributes, name),
      ),
  },
};
