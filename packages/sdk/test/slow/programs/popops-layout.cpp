// Layouts for the host's copies, and regrouping.
#include "popops-check.hpp"

#include <popops/HostSliceTensor.hpp>
#include <popops/Rearrange.hpp>

using namespace poplar;
using namespace popops;

TEST(hostLayouts) {
  OpsBench b;
  const auto tilesOf = [&](const Tensor &t) {
    Values tiles;
    const auto mapping = b.graph.getTileMapping(t);
    for (unsigned tile = 0; tile < mapping.size(); ++tile)
      if (!mapping[tile].empty())
        tiles.push_back(tile);
    return tiles;
  };
  const IndicesAndTensor rows = createHostSliceableTensor(b.graph, FLOAT, {2, 300}, false, "rows");
  CHECK_EQUAL(tilesOf(rows.tensor), {0, 1, 2, 3});
  CHECK_EQUAL(tilesOf(rows.indices), {0, 2});
  CHECK_EQUAL(tilesOf(createHostSliceableTensor(b.graph, HALF, {2, 300}, true, 1024).indices), {1, 2});
  CHECK_EQUAL(tilesOf(createHostTransferableTensor(b.graph, FLOAT, {2, 300}, false)), {0, 1, 2});
  CHECK_EQUAL(tilesOf(createHostTransferableTensor(b.graph, FLOAT, {3}, false, 2049, "late")), {3});
}

TEST(regrouping) {
  OpsBench b;
  Values values(32);
  std::iota(values.begin(), values.end(), 0);
  const Tensor rows = b.of(FLOAT, values, {4, 8});
  const auto check = [&](const Tensor &t, unsigned dim, unsigned size) {
    CHECK(poputil::detectDimGroupings(b.graph, t).at(0) == poputil::GroupingInfo(dim, size));
    b.expect(t, values);
  };
  const Tensor columns = rearrange::regroupIfPossible(b.graph, rows, b.prog, {0, 4});
  check(columns, 0, 4);
  check(rearrange::regroupIfBeneficial(b.graph, rows, columns, b.prog), 0, 4);
  check(rearrange::regroupIfBeneficial(b.graph, columns, 2, b.prog), 1, 2);
  std::vector<program::Copy> copies;
  const Tensor later =
      rearrange::regroupIfBeneficial(b.graph, rows, columns, copies, b.graph.addComputeSet());
  b.prog.add(copies.at(0));
  check(later, 0, 4);
  b.run();
}
