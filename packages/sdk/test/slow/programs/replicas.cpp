// Replicated graphs, and GCL.
#include "check.hpp"

#include <gcl/Collectives.hpp>
#include <gcl/TileAllocation.hpp>

using namespace poplar;
using namespace poplar::program;
using gcl::CollectiveOperator;
using Ints = std::vector<int>;

/// Four replicas of one IPU, in which `x` holds {1, 2}, {3, 4} and so on.
struct Replicas {
  Device device = modelOf(4, 4);
  Graph graph{device, replication_factor(4)};
  Tensor x = graph.addVariable(INT, {2}, VariableMappingMethod::LINEAR);
  Sequence prog;
  int reads = 0;

  Replicas() { graph.createHostWrite("x", x); }

  Ints read(const Tensor &tensor) {
    const std::string handle = std::to_string(reads++);
    graph.createHostRead(handle, tensor);
    Engine engine(graph, prog, {{"check", "true"}});
    engine.load(device);
    engine.writeTensor("x", Ints{1, 2, 3, 4, 5, 6, 7, 8});
    engine.run();
    Ints values(4 * tensor.numElements());
    engine.readTensor(handle, values);
    return values;
  }
};

TEST(graphsAndCopies) {
  Replicas four;
  CHECK_EQUAL(four.graph.getReplicationFactor(), 4);
  CHECK_EQUAL(four.graph.getTarget().getNumIPUs(), 1);
  CHECK_EQUAL(Graph(four.device).getReplicationFactor(), 1);
  CHECK_EQUAL(Graph(four.device.getTarget(), 0, replication_factor(2)).getTarget().getNumIPUs(), 2);
  CHECK_THROWS(poplar_error, "invalid-target", Graph(four.device, replication_factor(3)));

  const Tensor index = four.graph.addReplicationIndexConstant();
  four.graph.setTileMapping(index, 0);
  four.prog.add(AssumeEqualAcrossReplicas(index));
  const Tensor moved = four.graph.clone(four.x);
  four.prog.add(Copy(four.x, moved));
  four.prog.add(CrossReplicaCopy(four.x, moved, {{0, 3}, {3, 1}}));
  CHECK_EQUAL(four.read(index), {0, 1, 2, 3});
  CHECK_EQUAL(four.read(moved), {1, 2, 7, 8, 5, 6, 1, 2});
}

TEST(theHostServesEachReplica) {
  Replicas four;
  Graph &graph = four.graph;
  const DataStream each = graph.addHostToDeviceFIFO("each", INT, 1);
  const DataStream all = graph.addHostToDeviceFIFO("all", INT, 1, ReplicatedStreamMode::BROADCAST);
  CHECK(each.replicatedMode() == ReplicatedStreamMode::REPLICATE);
  CHECK(all.replicatedMode() == ReplicatedStreamMode::BROADCAST);
  const RemoteBuffer remote = graph.addRemoteBuffer("remote", INT, 2);
  const Tensor y = graph.clone(four.x);
  const Sequence prog{Copy(each, four.x[0]), Copy(all, four.x[1]),
                      Call(graph.addHostFunction("add", {{INT, 2}}, {{INT, 2}}), {four.x}, {y}),
                      Copy(y, graph.addDeviceToHostFIFO("out", INT, 2)), Copy(y, remote)};
  Engine engine(graph, prog);
  Ints out(8), shared{7};
  engine.connectStream("all", shared);
  engine.connectStream("out", out);
  int next = 0;
  engine.connectStreamToCallback(each, [&](void *to) { *static_cast<int *>(to) = ++next; });
  engine.connectStreamToCallback("each", 2, [](void *to) { *static_cast<int *>(to) = 9; });
  for (int replica = 0; replica < 4; ++replica)
    engine.connectHostFunction("add", replica, [replica](ArrayRef<const void *> from, ArrayRef<void *> to) {
      for (int i = 0; i < 2; ++i)
        static_cast<int *>(to[0])[i] = static_cast<const int *>(from[0])[i] + 10 * replica;
    });
  engine.run();
  CHECK_EQUAL(out, {1, 7, 12, 17, 29, 27, 33, 37});

  Ints row(2);
  engine.copyToRemoteBuffer(out.data(), "remote", 0, 3);
  engine.copyFromRemoteBuffer("remote", row.data(), 0, 2);
  CHECK_EQUAL(row, {29, 27});
  engine.copyFromRemoteBuffer("remote", row.data(), 0, 3);
  CHECK_EQUAL(row, {1, 7});
  CHECK_THROWS(index_error, "invalid-index", engine.copyFromRemoteBuffer("remote", row.data(), 0, 4));
  CHECK_THROWS(poplar_error, "shape-mismatch", engine.writeTensor("x", row));
}

TEST(collectives) {
  Replicas four;
  Graph &graph = four.graph;
  Sequence &prog = four.prog;
  const Tensor x = four.x;
  const gcl::CommGroup pairs{gcl::CommGroupType::CONSECUTIVE, 2};
  const std::vector<Tensor> maxima = gcl::allReduceCrossReplica(
      graph, {x[0], x[1]}, CollectiveOperator::MAX, prog, {gcl::CommGroupType::ORTHOGONAL, 2}, "maxima");
  CHECK_EQUAL(four.read(maxima[1]), {6, 8, 6, 8});
  CHECK_EQUAL(four.read(gcl::allReduceCrossReplica(graph, x[0], CollectiveOperator::ADD, prog)), Ints(4, 16));
  CHECK_EQUAL(four.read(gcl::reduceScatterCrossReplica(graph, x, CollectiveOperator::ADD, prog, "sum")),
              {16, 20, 0, 0});
  CHECK_EQUAL(four.read(gcl::allToAllCrossReplica(graph, x, prog, pairs)), {1, 3, 2, 4, 5, 7, 6, 8});
  CHECK_EQUAL(four.read(gcl::broadcastCrossReplica(graph, x[0], prog, pairs, 1)), {3, 3, 7, 7});
  const Tensor gathered = graph.clone(x);
  gcl::allGatherToDestinationCrossReplica(graph, std::vector<Tensor>{x[1]}, std::vector<Tensor>{gathered},
                                          prog, pairs, {}, {{"method", "auto"}});
  CHECK_EQUAL(four.read(gathered), {2, 4, 2, 4, 6, 8, 6, 8});
  CHECK_THROWS(poputil::poplibs_error, "invalid-argument",
               gcl::allGatherCrossReplica(graph, x, prog, {gcl::CommGroupType::CONSECUTIVE, 3}));
}

TEST(namesAndTiles) {
  std::stringstream text("SQUARE_ADD");
  CollectiveOperator op = CollectiveOperator::ADD;
  text >> op;
  std::ostringstream out;
  out << op << ' ' << gcl::CommGroup(gcl::CommGroupType::ORTHOGONAL, 2);
  CHECK_EQUAL(out.str(), "SQUARE_ADD CommGroup(ORTHOGONAL, 2)");

  const Graph graph(modelOf(100, 2));
  CHECK_EQUAL(gcl::getMinIoTiles(graph), 32);
  CHECK_EQUAL(gcl::perIPUTiles(graph, 97, 3), {97, 98, 99});
  CHECK_THROWS(poputil::poplibs_error, "invalid-argument", gcl::perIPUTiles(graph, 98, 3));
}
