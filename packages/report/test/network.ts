/** A profile that is labelled as a model's is, with enough nodes to fill a screen. */
import * as P from "@emu/poplar";
import { context } from "./profiles.js";

export const NODES = 60;
export const LONG = "encoder/layers/attention/output/projection/with/a/very/long/path";

const vertexNamed = (name) =>
  P.defineVertex({
    name,
    fields: { in: P.Input(P.Vector(P.FLOAT)), out: P.Output(P.Vector(P.FLOAT)) },
    compute(v) {
      for (let i = 0; i < v.out.length; i++) v.out[i] = v.in[0];
    },
  });
const [Spread, Rare] = ["Spread", "lib::Rare<float>"].map(vertexNamed);

/**
 * A chain of nodes `n100` to `n159`, fed by the host. Each works on tiles 8 to 15, which tie unless tile 11 has `extra`
 * cycles. Later nodes take longer, the last two have long names, and only `n120` has the rare vertex.
 */
export function networkProfile({ extra = 0 } = {}) {
  const length = 24;
  const graph = new P.Graph();
  const spread = (tensor) => {
    for (let i = 0; i < 8; i++)
      graph.setTileMapping(tensor.slice((i * length) / 8, ((i + 1) * length) / 8), 8 + i);
    return tensor;
  };
  const input = context("", "image", "popart", { category: "variable", shape: `[1, 2, ${length / 2}]` });
  let x = spread(graph.addVariable(P.FLOAT, [length], new P.DebugContext(input, "")));
  const prog = new P.Sequence([new P.Copy(graph.addHostToDeviceFIFO("in", P.FLOAT, length), x, input)]);
  for (let n = 0; n < NODES; n++) {
    const name = `${n >= NODES - 2 ? `${LONG}/` : ""}n${100 + n}`;
    const node = context(context("", name, "onnx", { opType: "Conv", group: `g${n}x` }), "", "popart", {});
    const output = { shape: `[2, 4, ${length / 8}]`, type: "float" };
    const call = context(node, "", "poplibs", { api: "convolution", output });
    for (const part of ["partials", "out"]) {
      const out = spread(graph.addVariable(P.FLOAT, [length], new P.DebugContext(call, part)));
      const cs = graph.addComputeSet(new P.DebugContext(call, part === "out" ? "reduce" : "convolve"));
      for (let i = 0; i < 8; i++) {
        const [from, to] = [((i + 1) % 8) * (length / 8), i * (length / 8)];
        const edges = { in: x.slice(from, from + 1 + (n % 3)), out: out.slice(to, to + length / 8) };
        const vertex = graph.addVertex(cs, n === 20 && part === "out" ? Rare : Spread, edges);
        graph.setTileMapping(vertex, 8 + i);
        graph.setPerfEstimate(vertex, (part === "out" ? 50 : 500 + 10 * n) + (i === 3 ? extra : 0));
      }
      prog.add(new P.Execute(cs));
      x = out;
    }
  }
  using engine = new P.Engine(graph, prog);
  engine.connectStream("in", new Float32Array(length));
  engine.run();
  return engine.getProfile();
}

export const network = networkProfile();
