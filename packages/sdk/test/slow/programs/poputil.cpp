#include "check.hpp"

#include <poputil/Broadcast.hpp>
#include <poputil/DebugInfo.hpp>
#include <poputil/GraphFunction.hpp>
#include <poputil/TileMapping.hpp>
#include <poputil/Util.hpp>
#include <poputil/VarStructure.hpp>
#include <poputil/VertexTemplates.hpp>

using namespace poplar;
using namespace poplar::program;
using namespace poputil;
using Shape = std::vector<std::size_t>;
using Tensors = std::vector<Tensor>;

TEST(linearMappings) {
  Bench b;
  const Tensor t = b.graph.addVariable(FLOAT, {64});
  const Graph::TileToTensorMapping fromTileOne = {{}, {{0, 32}}, {{32, 64}}, {}};
  CHECK_EQUAL(calcLinearTileMapping(b.graph, t, 1), fromTileOne);
  CHECK_EQUAL(calcLinearTileMapping(b.graph, {64}, 32, 2, 1), fromTileOne);
  CHECK_EQUAL(calcLinearTileMapping(b.graph.getTarget(), {64}, FLOAT, 0, false)[3], {{0, 32}});
  CHECK_EQUAL(calcLinearTileMappingAndNewOffset(b.graph, t, 1).second, 3);
  mapTensorLinearlyWithOffset(b.graph, t, 1);
  CHECK_EQUAL(b.graph.getTileMapping(t)[2], {{32, 64}});
  CHECK_EQUAL(getTileImbalance(b.graph, t), 16);
  mapTensorLinearlyWithOffset(b.graph, t, 1, 1, 1, false);
  CHECK_EQUAL(b.graph.getTileMapping(t)[2], {{0, 16}});
  CHECK(getTileImbalance(b.graph.getTileMapping(t)) == 0 && dimIsSplitOverTiles(b.graph, t, 0) &&
        !dimIsSplitOverIPUs(b.graph, t, 0));
  CHECK(chooseMappingOffset(4, {3, 5}) < 4 && chooseMappingOffset(4, {3, 5}, SIZE_MAX) < 4);
}

TEST(regions) {
  const std::vector<Interval> one = {{0, 8}};
  CHECK_EQUAL(splitRegions(one, 2, 2), {{{0, 4}}, {{4, 8}}});
  CHECK_EQUAL(
      splitRegionsBetweenWorkers(modelOf(1).getTarget(), std::vector<std::vector<Interval>>{one}, 4)[1],
      {{{4, 8}}});
  CHECK_EQUAL(intervalSequenceNumElements({one, one}), 16);
  CHECK_EQUAL(unflattenIndex(Shape{2, 3, 4}, flattenIndex(Shape{2, 3, 4}, Shape{1, 0, 3})), {1, 0, 3});
}

TEST(aTrackersCopyIsItsOwn) {
  Bench b;
  const Tensor t = b.graph.addVariable(FLOAT, {4});
  TensorUseTracker tracker(4);
  const TensorUseTracker copy = tracker;
  tracker.add(b.graph, 2, t);
  tracker.mapTensorsByUse(b.graph, 1, 1);
  CHECK(copy.empty() && !tracker.empty());
  CHECK_EQUAL(b.graph.getTileMapping(t)[2], {{0, 4}});
}

TEST(tensorsChangeInPlace) {
  Graph graph(modelOf(2, 2));
  Tensor a = graph.addVariable(FLOAT, {3}, VariableMappingMethod::LINEAR),
         b = graph.addVariable(FLOAT, {2, 1}), from, to;
  const Tensor clone = createIpuCopy(graph, a, 1, from, to);
  CHECK(from == a && to == clone && graph.getTileMapping(clone)[2].size() == 1);
  broadcastToMatch(a, b);
  broadcastToMatch(b, {4, 2, 3});
  CHECK_EQUAL(a.shape(), {2, 3});
  expandToMatchRanks(a, b);
  CHECK_EQUAL(a.shape(), {1, 2, 3});
  std::vector<std::size_t> sizes;
  iterateTensorPartitions(createPartitionableTensor(graph, INT, {3}, {2}), {2},
                          [&](const Shape &, const Tensor &part) { sizes.push_back(part.dim(0)); });
  CHECK_EQUAL(sizes, {2, 1});
}

TEST(templateNames) {
  CHECK_EQUAL(templateVertex("V", UNSIGNED_INT, true, -2, "a", std::string("b")),
              "V<unsigned int,true,-2,a,b>");
  CHECK_EQUAL(templateVertex("V"), "V");
}

TEST(graphFunctions) {
  using namespace graphfn;
  Bench b;
  const Tensor x = b.variable<int>(INT, {2}, {1, 2}), y = b.variable<int>(INT, {2}, {0, 0});
  VoidFunction reverse(b.graph, {input(x), output(y), created()}, [&](Tensors &args, Sequence &prog) {
    const Sequence before = prog;
    args[1] = args[0].reverse(0);
    args[2] = b.graph.clone(args[0]);
    prog = Sequence{before, Copy(args[0], args[2])};
  });
  Tensors args = {x, y, Tensor()};
  reverse(args, b.prog);
  ProgramFunction overwrite(b.graph, {inout(x)}, [&](Tensors &own) { return Copy(own[0][0], own[0][1]); });
  Tensors one = {x};
  b.prog.add(overwrite(one));
  std::string path;
  TensorFunction last(
      b.graph, {input(x)},
      [&](Tensors &own, Sequence &prog, const DebugNameAndId &name) {
        path = name.getPathName();
        return duplicate(b.graph, own[0].slice(1, 2), prog, {name, "copy"});
      },
      false, "last");
  CHECK_EQUAL(b.read<int>(concat({y, args[2], last(one, b.prog)})), {2, 1, 1, 2, 1});
  CHECK_EQUAL(path, "last");
  CHECK_EQUAL(
      thrownBy<std::range_error>(
          __LINE__,
          [&] { VoidFunction(b.graph, {}, [](Tensors &, Sequence &) { throw std::range_error("mine"); }); }),
      "mine");
}

struct Mode {};
namespace poputil {
template <> ProfileValue toProfileValue(const Mode &) { return "fast"; }
} // namespace poputil

Tensor myOperation(Graph &graph, const Tensor &t, const Shape &dims, Mode mode,
                   const DebugContext &debugContext = {}) {
  PoplibsOpDebugInfo info(debugContext, DI_ARGS(t, dims, std::max(1, 2), mode));
  const Tensor result = graph.clone(t, {info, "result"});
  info.addOutput(result);
  return result;
}

TEST(debugInfoReachesTheProfile) {
  Bench b;
  const unsigned line = __LINE__ + 1;
  const Tensor result = myOperation(b.graph, b.variable<int>(INT, {2}, {1, 2}), {7}, Mode(), "mine");
  CHECK_CONTAINS(result.getDebugStr(), "mine/result");
  const ProfileValue profile = Engine(b.graph, b.prog).getProfile();
  std::stringstream records;
  for (const ProfileValue &record : profile["debug"].asVector())
    if (record["layer"].asString() == "poplibs") {
      CHECK_EQUAL(record["location"]["line"].asUint(), line);
      serializeToJSON(records, record["values"]);
    }
  CHECK_EQUAL(
      records.str(),
      R"json({"api":"myOperation","args":{"dims":[7],"mode":"fast","std::max(1, 2)":2,"t":{"shape":"[2]","type":"int"}},"output":{"shape":"[2]","type":"int"}})json");
}
