import { concat, Engine, Graph, UNSIGNED_INT } from "@emu/poplar";
import { expect, it } from "vitest";
import { attempt, codelet, describeWithClang, execute, lineMarked, onTile } from "../support.js";

const FILE = codelet("waiting.cpp");
const FORMS = [{ threads: 1 }, { threads: 3 }, { check: true }];

for (const flags of ["-O2", "-O0"])
  describeWithClang(`workers that wait, at ${flags}`, (compile) => {
    const graphOf = () => {
      const graph = new Graph();
      graph.addCodelets(compile(FILE, { flags }));
      return graph;
    };
    const setUp = (name, tiles = [3]) => {
      const graph = graphOf();
      const vertices = tiles.map((tile) => [
        tile,
        {
          flags: onTile(graph, UNSIGNED_INT, [6], tile, [0, 0, 0, 0, 0, 0]),
          data: onTile(graph, UNSIGNED_INT, [6], tile, [10, 20, 30, 40, 50, 60]),
        },
      ]);
      graph.createHostRead("data", concat(vertices.map(([, { data }]) => data)));
      return [graph, execute(graph, name, vertices)];
    };
    const run = ([graph, program], options) => {
      const engine = new Engine(graph, program, options);
      engine.setPrintTensorStream({ write: () => {} });
      engine.run();
      const result = { data: [...engine.readTensor("data")], profile: engine.getProfile().execution };
      engine.dispose();
      return result;
    };

    it.each([
      ["Rotate", [38, 48, 58, 68, 18, 28]],
      ["Chain", [63, 31, 15, 7, 3, 1]],
      ["InStatics", [25, 16, 9, 4, 1, 0]],
      ["GivesUp", Array(6).fill(50000)],
      ["WaitsWithATimeout", Array(6).fill(1)],
      ["ClearsOneByOne", Array(6).fill(1)],
      ["WaitsForTheClock", Array(6).fill(1)],
    ])("finish, with the same bits and cycles in every form: %s", (name, expected) => {
      const [first, ...others] = FORMS.map((options) => run(setUp(name, [0, 1]), options));
      expect(first.data).toEqual([...expected, ...expected]);
      for (const other of others) expect(other).toEqual(first);
    });

    it("print in the order in which they run", () => {
      expect(attempt(...setUp("Chain")).printed).toEqual(["[tile 3] 543210"]);
    });

    it("still race where no handshake orders them", () => {
      const graph = graphOf();
      const fields = { flags: onTile(graph, UNSIGNED_INT, [6], 0, Array(6).fill(0)), sum: 0 };
      const data = onTile(graph, UNSIGNED_INT, [1], 0, [0]);
      const { error } = attempt(graph, execute(graph, "WritesAfterTheBarrier", [[0, { ...fields, data }]]), {
        check: true,
      });
      const [{ code, location }] = error.findings;
      expect([code, `${location.file}:${location.line}`]).toEqual(["write-race", lineMarked(FILE, "race")]);
    });

    it.each([
      ["AllWait", "all wait", "deadlock: all 6 workers wait for ever"],
      ["OneRoundTooMany", "meet", "deadlock: worker 0 waits for ever"],
      ["KeepsTheLock", "lock", "deadlock"],
      ["OneWaits", "one waits", "deadlock: worker 2 waits for ever"],
      ["WaitsInRecursion", "pinned", "cannot let the others run"],
      ["Alone", "alone", "waits for ever"],
    ])("fail with the vertex, the tile and the line: %s", (name, comment, text) => {
      for (const options of FORMS) {
        const { error } = attempt(...setUp(name), options);
        expect(error.code).toBe("vertex-failed");
        for (const part of [`"${name}"`, "tile 3", text, lineMarked(FILE, comment)])
          expect(error.message).toContain(part);
      }
    });

    it("may be separate vertices, of which a tile runs six at a time", () => {
      const queue = (tickets) => {
        const graph = graphOf();
        const out = onTile(graph, UNSIGNED_INT, [tickets.length], 0);
        graph.createHostRead("data", out);
        return [
          graph,
          execute(
            graph,
            "Queue",
            tickets.map((ticket, i) => [0, { ticket, out: out.at(i) }]),
          ),
        ];
      };
      const tickets = [5, 4, 3, 2, 1, 0, 7, 6];
      const [first, ...others] = FORMS.map((options) => run(queue(tickets), options));
      expect(first.data).toEqual(tickets.map((ticket) => 10 * ticket));
      for (const other of others) expect(other).toEqual(first);
      expect(attempt(...queue([6, 5, 4, 3, 2, 1, 0])).error.message).toContain("all 6 workers wait for ever");
    });
  });
