#include "popops-check.hpp"

#include <popops/DynamicSlice.hpp>
#include <popops/ElementWise.hpp>
#include <popops/Gather.hpp>
#include <popops/Scatter.hpp>
#include <popops/SequenceSlice.hpp>

using namespace poplar;
using namespace poplar::program;
using namespace popops;

using Shape = std::vector<std::size_t>;

Tensor newTable(OpsBench &b) { return b.of(FLOAT, {1, 2, 3, 4, 5, 6}, {3, 2}); }

TEST(plansAndTheirTensors) {
  OpsBench b;
  const SlicePlan none, plan = embedding::plan(b.graph, FLOAT, 40, 6, {5}, {});
  const SlicePlan grouped = embedding::plan(b.graph, FLOAT, 2, 40, 6, {5}, {});
  CHECK(none == SlicePlan() && none != plan && (none < plan) != (plan < none));
  CHECK_CONTAINS(textOf(plan), "each tile holds");
  CHECK_CONTAINS(poputil::toProfileValue(plan).asString(), "SlicePlan");
  const Tensor table = createSliceableTensor(b.graph, FLOAT, {40, 6}, {0}, {1}, plan, {});
  CHECK_EQUAL(table.shape(), {40, 6});
  CHECK_EQUAL(createSliceableTensor(b.graph, INT, {40, 6}, {1}, {2}).shape(), {40, 6});
  CHECK_EQUAL(createSliceableTensor(b.graph, INT, {40, 6}, {0}, {1}, none, {}, "named").shape(), {40, 6});
  CHECK_EQUAL(createGroupedSliceableTensor(b.graph, FLOAT, 2, {40, 6}, {0}, {1}, grouped, {}).shape(),
              {2, 40, 6});
  CHECK_EQUAL(createSliceTensor(b.graph, table, {0}, {2}, 5).shape(), {5, 2, 6});
  CHECK_EQUAL(createSliceTensor(b.graph, FLOAT, {40, 6}, {0}, {1}, 5, plan, {}).shape(), {5, 1, 6});
  CHECK_EQUAL(createIndicesTensor(b.graph, {0}, 5, plan, {}).shape(), {5, 1});
  CHECK_EQUAL(createGatherInput(b.graph, FLOAT, {40, 6}, 1, GatherParams(100)).shape(), {40, 6});
  CHECK_EQUAL(createGatherInput(b.graph, FLOAT, {40, 6}, Shape{1, 6}, std::vector<unsigned>{0}).shape(),
              {40, 6});
}

TEST(dynamicSlices) {
  OpsBench b;
  const Tensor table = newTable(b), one = b.indices({1}), out = b.of(FLOAT, {0, 0, 0}, {3, 1});
  b.expect(dynamicSlice(b.graph, table, one, {0}, {2}, b.prog), {3, 4, 5, 6});
  dynamicSliceWithOutput(b.graph, out, table, one, {1}, {1}, b.prog);
  b.expect(out, {2, 4, 6});
  dynamicUpdate(b.graph, table, b.of(FLOAT, {7, 8}, {1, 2}), one, {0}, {1}, b.prog);
  b.expect(table, {1, 2, 7, 8, 5, 6});
  b.run();
}

TEST(multiSlices) {
  OpsBench b;
  const Tensor table = newTable(b), offsets = b.of(UNSIGNED_INT, {2, 0}, {2, 1});
  const Tensor rows = b.of(FLOAT, {1, 9, 2, 3}, {2, 1, 2}), ten = b.scalar(10);
  const std::vector<unsigned> known{1, 0};
  b.expect(multiSlice(b.graph, table, offsets, {0}, {1}, b.prog, {}, {}), {5, 6, 1, 2});
  b.expect(multiSlice(b.graph, table, known, 0, b.prog), {3, 4, 1, 2});
  multiUpdateMax(b.graph, table, rows, offsets, {0}, {1}, b.prog, {}, {});
  b.expect(table, {2, 3, 3, 4, 5, 9});
  multiUpdateMul(b.graph, table, rows, offsets, {0}, {1}, b.prog, {}, {});
  b.expect(table, {4, 9, 3, 4, 5, 81});
  multiUpdate(b.graph, table, rows, offsets, {0}, {1}, b.prog, {}, {});
  b.expect(table, {2, 3, 3, 4, 1, 9});
  multiUpdateAdd(b.graph, table, rows, offsets, ten, {0}, {1}, b.prog, {}, {});
  b.expect(table, {22, 33, 3, 4, 11, 99});
  multiUpdateAdd(b.graph, table, rows, known, ten, 0, b.prog);
  b.expect(table, {42, 63, 13, 94, 11, 99});
  b.run();
}

TEST(groupedMultiSlices) {
  OpsBench b;
  const Tensor tables = b.of(FLOAT, {1, 2, 3, 4, 5, 6}, {2, 3, 1}),
               offsets = b.of(UNSIGNED_INT, {2, 0}, {2, 1, 1});
  const Tensor rows = b.of(FLOAT, {7, 8}, {2, 1, 1, 1});
  const SlicePlan plan = embedding::plan(b.graph, FLOAT, 2, 3, 1, {1}, {});
  b.expect(groupedMultiSlice(b.graph, tables, offsets, {0}, {1}, b.prog, plan, {}), {3, 4});
  groupedMultiUpdate(b.graph, tables, rows, offsets, {0}, {1}, b.prog, plan, {});
  groupedMultiUpdateAdd(b.graph, tables, rows, offsets, b.scalar(10), {0}, {1}, b.prog, plan, {});
  b.expect(tables, {1, 2, 77, 88, 5, 6});
  const Tensor others = b.of(FLOAT, {1, 2, 3, 9, 5, 6}, {2, 3, 1});
  groupedMultiUpdateMax(b.graph, others, rows, offsets, {0}, {1}, b.prog, plan, {});
  groupedMultiUpdateMul(b.graph, others, rows, offsets, {0}, {1}, b.prog, plan, {});
  b.expect(others, {1, 2, 49, 72, 5, 6});
  CHECK_EQUAL(createGroupedSliceTensor(b.graph, FLOAT, 2, {3, 4}, {0}, {1}, 5, plan, {}).shape(),
              {2, 5, 1, 4});
  CHECK_EQUAL(createGroupedIndicesTensor(b.graph, 2, {0}, 5, plan, {}).shape(), {2, 5, 1});
  b.run();
}

TEST(sequenceSlices) {
  OpsBench b;
  const Tensor table = newTable(b), out = b.of(FLOAT, Values(8, 9), {4, 2});
  const Tensor length = b.indices({2}), from = b.indices({0}), to = b.indices({1});
  sequenceSlice(b.graph, table, out, length, from, to, false, b.prog);
  b.expect(out, {9, 9, 1, 2, 3, 4, 9, 9});
  sequenceSlice(b.graph, table, out, length, to, from, true, b.prog, "named");
  b.expect(out, {3, 4, 5, 6, 0, 0, 0, 0});
  CHECK_THROWS(graph_connection_error, "shape-mismatch",
               sequenceSlice(b.graph, table.flatten(), out.flatten(), length, from, to, true, b.prog));
  b.run();
}

TEST(gathersAndScatters) {
  OpsBench b;
  const Tensor table = newTable(b), picks = b.indices({2, 0}), rows = b.of(FLOAT, {10, 20, 30, 40}, {2, 2});
  b.expect(gather(b.graph, table, b.indices({1}), 1, b.prog, {}), {2, 4, 6});
  b.expect(gather(b.graph, table, picks, 1, {1}, {1, 2}, {0}, {0}, b.prog), {5, 6, 1, 2});
  UpdateComputationFunc subtract = [](Graph &graph, Tensor &current, Tensor &update, Sequence &prog) {
    return sub(graph, current, update, prog);
  };
  scatter(b.graph, table, picks, rows, 1, {1}, {0}, {0}, subtract, b.prog);
  b.expect(table, {-29, -38, 3, 4, -5, -14});
  scatter(b.graph, table, picks, rows, 1, {1}, {0}, {0}, b.prog);
  b.expect(table, {30, 40, 3, 4, 10, 20});
  b.run();
}
