/** The debug contexts between a library call and the user: popart, then onnx, then the builder's. */
import { DebugContext, DebugInfo, type Graph, type ProfileValue, type SourceLocation } from "@emu/poplar";
import { showShape } from "@emu/poplar/internal";
import { NOWHERE } from "../ir/blame.js";
import { describeNode, type Node, nameOf } from "../ir/model.js";
import type { ModelTensor } from "../tensors/model-tensor.js";

/** A context whose descendants belong to its line, not to the session's call that compiled them. */
class LayerDebugInfo extends DebugInfo {
  constructor(context: DebugContext, layer: string, values: Readonly<Record<string, ProfileValue>>) {
    super(context, layer);
    for (const [key, value] of Object.entries(values)) this.setValue(key, value);
  }

  protected override lendsLocation(): boolean {
    return true;
  }
}

function passOf({ pass, isRecomputed }: Node): Record<string, ProfileValue> {
  return { ...(pass && { pass }), ...(isRecomputed && { recomputed: true }) };
}

export class DebugTrail {
  constructor(
    private readonly graph: Graph,
    /** The builder call that made each tensor. */
    private readonly calls: ReadonlyMap<string, DebugInfo> = new Map(),
    /** The line for whatever no builder call made. */
    private readonly location: SourceLocation = NOWHERE,
  ) {
    for (const call of new Set(calls.values())) graph.addDebugInfo(call);
  }

  forNode(node: Node, opType: string): DebugInfo {
    const { name, domain, type, opset, inputs, outputs } = node;
    const values = { category: "op", opName: name, opType: type, domain, opset, inputs, outputs };
    const own = { category: "op", opType, ...passOf(node) };
    const part = node.isRecomputed ? "recomputed" : node.pass === "backward" ? "gradient" : (node.pass ?? "");
    if (!node.fused) return this.#chain(node.origin, nameOf(node), values, own, part);
    const fused = [...new Set([...node.fused, node].map(describeNode))];
    // The nodes of one expansion all have one name.
    const others = [...new Set(node.fused.map(nameOf))].filter((other) => other !== nameOf(node));
    const suffix = [part, others.length > 0 && `with ${others.join(", ")}`].filter(Boolean).join(" ");
    return this.#chain(node.origin, nameOf(node), values, { ...own, fused }, suffix);
  }

  /** For the copies around a call of an outlined body, which belong to none of the model's nodes. */
  forCall(node: Node): DebugInfo {
    const { name, origin, type } = node;
    const context = new DebugContext(name, "", this.calls.get(origin)?.location ?? this.location);
    return new LayerDebugInfo(context, "popart", { category: "op", opType: type, ...passOf(node) });
  }

  forTensor(name: string, { type, dims }: ModelTensor): DebugInfo {
    const values = { category: "variable", tensorId: name };
    return this.#chain(name, name, values, { ...values, type, shape: showShape(dims) });
  }

  /** For what the session adds around the model. */
  forSession(name: string, values: Readonly<Record<string, ProfileValue>> = {}): DebugInfo {
    return new LayerDebugInfo(new DebugContext(name, "", this.location), "popart", {
      category: "session",
      ...values,
    });
  }

  #chain(
    origin: string,
    name: string,
    onnx: Record<string, ProfileValue>,
    popart: Record<string, ProfileValue>,
    suffix = "",
  ): DebugInfo {
    const call = this.calls.get(origin);
    const context = call
      ? new DebugContext(call, call.getPathName() === "" ? name : "", call.location)
      : new DebugContext(name, "", this.location);
    const info = new LayerDebugInfo(
      new LayerDebugInfo(context, "onnx", onnx).child(suffix),
      "popart",
      popart,
    );
    this.graph.addDebugInfo(info);
    return info;
  }
}
