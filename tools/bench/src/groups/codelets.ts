import type { Graph, Sequence, Tensor } from "@emu/poplar";
import type { Benchmark, Group, Side } from "../benchmark.js";

const ALPHA = 0.4;
const WORKERS = 6;
const PER_WORKER = 512;

type AddTriad = (graph: Graph, arrays: Record<"a" | "b" | "c", Tensor>, prog: Sequence) => Promise<void>;

function side(label: string, addTriad: AddTriad): Side<undefined> {
  return {
    label,
    async open(_, threads) {
      const { Engine, FLOAT, Graph, Sequence } = await import("@emu/poplar");
      const graph = new Graph();
      const tiles = graph.getTarget().getNumTiles();
      const [a, b, c] = ["a", "b", "c"].map((name) => {
        const array = graph.addVariable(FLOAT, [tiles, WORKERS, PER_WORKER], name);
        for (let tile = 0; tile < tiles; tile++) graph.setTileMapping(array.at(tile), tile);
        return array;
      });
      for (const [i, array] of [b, c].entries())
        graph.setInitialValue(
          array,
          new Float32Array(array.numElements()).map((_, at) => (at % 1009) + i),
        );
      graph.createHostRead("a", a);
      const prog = new Sequence();
      await addTriad(graph, { a, b, c }, prog);
      const engine = new Engine(graph, prog, { threads });
      return {
        run: () => engine.run(),
        isTiered: true,
        outputs: () => ({
          a: { type: "float32", data: engine.readTensor<Float32Array>("a"), dims: a.shape() },
        }),
        dispose: () => engine.dispose(),
      };
    },
  };
}

/** The vertices have no estimate, so every run also reads their counts into the profile. */
const inCpp: AddTriad = async (graph, { a, b, c }, prog) => {
  const { Execute } = await import("@emu/poplar");
  const { compileCodelets } = await import("@emu/popc");
  graph.addCodelets(compileCodelets(new URL("../../codelets/triad.cpp", import.meta.url), { flags: "-O3" }));
  const cs = graph.addComputeSet("triad");
  for (let tile = 0; tile < a.dim(0); tile++) {
    for (let worker = 0; worker < WORKERS; worker++) {
      const own = (array: Tensor): Tensor => array.at(tile).at(worker);
      graph.setTileMapping(
        graph.addVertex(cs, "Triad", { a: own(a), b: own(b), c: own(c), alpha: ALPHA }),
        tile,
      );
    }
  }
  prog.add(new Execute(cs));
};

const fused: AddTriad = async (graph, { a, b, c }, prog) => {
  const { expr, mapWithOutput } = await import("@emu/popops");
  const { Add, Const, Mul, _1, _2 } = expr;
  mapWithOutput(graph, Add(_1, Mul(Const(ALPHA), _2)), [b, c], a, prog);
};

const triad: Benchmark<undefined> = {
  name: "triad",
  prepare: async () => undefined,
  sides: [side("C++", inCpp), side("map", fused)],
  tolerance: { absolute: 0 },
};

export const codelets: Group = {
  name: "codelets",
  title: "STREAM triad in C++, counting its cycles, against a fused map",
  threads: [1, 2],
  cold: false,
  benchmarks: [triad],
};
