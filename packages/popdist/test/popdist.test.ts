// One process. The jobs of several are tested with the command that starts them, in @emu/cli.
import { Engine, Float16Array, Sequence, Target } from "@emu/poplar";
import { thrownBy } from "@emu/testing";
import { afterEach, expect, test, vi } from "vitest";
import * as popdist from "../src/index.js";

const targetOf = (ipus) => Target.createIPUTarget(ipus, "ipu2", { tilesPerIPU: 4 });

function setVariables(variables) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(`POPDIST_${name}`, String(value));
}

const context = () => [
  popdist.isPopdistEnvSet(),
  popdist.getNumInstances(),
  popdist.getInstanceIndex(),
  popdist.getLocalInstanceIndex(),
  popdist.getNumTotalReplicas(),
  popdist.getNumLocalReplicas(),
  popdist.getReplicaIndexOffset(),
  popdist.getNumIpusPerReplica(),
];

afterEach(() => {
  vi.unstubAllEnvs();
  popdist.finalizeBackend();
});

test("without poprun, there is one instance of one replica, on any target", () => {
  expect(popdist.isBackendInitialized()).toBe(false);
  popdist.init();
  expect(popdist.isBackendInitialized()).toBe(true);
  expect(context()).toEqual([false, 1, 0, 0, 1, 1, 0, 1]);
  const graph = popdist.createGraph(targetOf(2));
  expect([graph.getReplicationFactor(), graph.getTarget().getNumIPUs()]).toEqual([1, 2]);
});

test("the variables give an instance's place, but only mpirun can start several", () => {
  setVariables({
    NUM_TOTAL_REPLICAS: 12,
    NUM_LOCAL_REPLICAS: 3,
    REPLICA_INDEX_OFFSET: 6,
    LOCAL_INSTANCE_INDEX: 1,
    NUM_IPUS_PER_REPLICA: 2,
  });
  expect(context()).toEqual([true, 4, 2, 1, 12, 3, 6, 2]);
  expect([1, 2].map(popdist.checkNumIpusPerReplica)).toEqual([false, true]);
  expect(thrownBy(popdist.init)).toMatchObject({
    code: "invalid-environment",
    message: expect.stringContaining("mpirun"),
  });
});

test("one instance runs all the replicas, with no MPI", () => {
  setVariables({ NUM_TOTAL_REPLICAS: 3, NUM_LOCAL_REPLICAS: 3, NUM_IPUS_PER_REPLICA: 2 });
  vi.stubEnv("EMU_MPI_LIBRARY", "/nowhere");
  expect(thrownBy(() => popdist.createGraph(targetOf(1))).message).toContain("--ipus-per-replica 2");
  const graph = popdist.createGraph(targetOf(2));
  const index = graph.addReplicationIndexConstant();
  graph.setTileMapping(index, 5);
  graph.createHostRead("index", index);
  const engine = new Engine(graph, new Sequence());
  popdist.run(engine);
  expect([...engine.readTensor("index")]).toEqual([0, 1, 2]);
});

test.each([Float16Array.of(0.5, 2), Buffer.of(1, 2), BigUint64Array.of(1n, 2n)])(
  "one instance's collectives keep %s",
  (data) => {
    const values = [...data];
    for (const collective of [popdist.broadcast, popdist.allReduceSum, popdist.allGather]) {
      const result = collective(data);
      expect([result.constructor, ...result]).toEqual([data.constructor, ...values]);
      expect(result === data).toBe(collective !== popdist.allGather);
    }
  },
);

test("executeOnInstances calls on the chosen alone", () =>
  expect([new Set([0]), []].map((chosen) => popdist.executeOnInstances(chosen, Math.max, 2, 3))).toEqual([
    3,
    undefined,
  ]));

test.each([
  [{ NUM_TOTAL_REPLICAS: "two" }, /NUM_TOTAL_REPLICAS must be an integer/],
  [{ NUM_LOCAL_REPLICAS: 0 }, /at least 1/],
  [{ NUM_IPUS_PER_REPLICA: 1.5 }, /NUM_IPUS_PER_REPLICA/],
  [{ LOCAL_INSTANCE_INDEX: -1 }, /at least 0/],
  [{ NUM_TOTAL_REPLICAS: 4, NUM_LOCAL_REPLICAS: 3 }, /does not divide/],
  [{ NUM_TOTAL_REPLICAS: 4, NUM_LOCAL_REPLICAS: 2, REPLICA_INDEX_OFFSET: 1 }, /multiple of 2 below 4/],
  [{ NUM_TOTAL_REPLICAS: 4, REPLICA_INDEX_OFFSET: 4 }, /below 4/],
])("the variables %j are refused", (variables, message) => {
  setVariables(variables);
  expect(thrownBy(popdist.init)).toMatchObject({
    code: "invalid-environment",
    message: expect.stringMatching(message),
  });
});

test.each([
  () => popdist.broadcast([1, 2]),
  () => popdist.broadcast(new Int32Array(1), 1),
  () => popdist.allGather(undefined),
  () => popdist.allReduceSum(new DataView(new ArrayBuffer(4))),
  () => popdist.executeOnInstances(0, () => {}),
  () => popdist.executeOnInstances([1], () => {}),
  () => popdist.createGraph("ipu2"),
  () => popdist.run({}),
])("bad call %# is refused", (call) => expect(thrownBy(call).code).toBe("invalid-argument"));
