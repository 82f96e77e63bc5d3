// Reductions, sorts and loops.
#include "popops-check.hpp"

#include <popops/AllTrue.hpp>
#include <popops/ElementWise.hpp>
#include <popops/GatherStatistics.hpp>
#include <popops/Loop.hpp>
#include <popops/NaN.hpp>
#include <popops/Reduce.hpp>
#include <popops/Sort.hpp>
#include <popops/TopK.hpp>

using namespace poplar;
using namespace poplar::program;
using namespace popops;
using poputil::poplibs_error;

/// `where` is a program, or compute sets.
template <typename Where> Tensor reduceThreeWays(OpsBench &b, Where &where) {
  const Tensor t = b.of(FLOAT, {1, 2, 3, 4, 5, 6}, {2, 3}), out = b.floats({100, 200});
  const Tensor halves = b.of(HALF, {1, 2, 3, 4}, {2, 2});
  reduceWithOutput(b.graph, t, out, {1}, {Operation::ADD, true, b.scalar(2)}, where);
  return concat({out, reduce(b.graph, t, {0}, Operation::MAX, where),
                 reduce(b.graph, halves, FLOAT, {1}, {Operation::SQUARE_ADD}, where, "named",
                        {{"accumType.inVertex", "float"}})});
}

TEST(reductions) {
  OpsBench b;
  const Values want{112, 230, 4, 5, 6, 5, 25};
  b.expect(reduceThreeWays(b, b.prog), want);
  std::vector<ComputeSet> css;
  const Tensor results = reduceThreeWays(b, css);
  for (const ComputeSet &cs : css)
    b.prog.add(Execute(cs));
  b.expect(results, want);
  b.run();
}

TEST(manyReductions) {
  OpsBench b;
  const Tensor t = b.of(FLOAT, {1, 2, 3, 4}, {2, 2}), halves = b.of(HALF, {1, 2, 3, 4}, {2, 2});
  std::vector<Tensor> outputs;
  reduceMany(b.graph, {{t, {0}, Operation::MUL, "product"}, {halves, {1}, Operation::MIN, FLOAT}}, outputs,
             b.prog);
  b.expect(concat(outputs), {3, 8, 1, 3});
  outputs.pop_back();
  reduceMany(b.graph, {SingleReduceOp(t, {1}, {Operation::ADD, true})}, outputs, b.prog);
  b.expect(outputs[0], {6, 15});
  b.run();
}

TEST(predicates) {
  OpsBench b;
  b.expect(allTrue(b.graph, b.of(BOOL, {1, 1}), b.prog), {1});
  b.expect(allTrue(b.graph, b.of(BOOL, {1, 0}), b.prog), {0});
  b.expect(hasNaN(b.graph, b.floats({1, INFINITY}), b.prog), {0});
  b.expect(hasNaN(b.graph, b.floats({1, NAN}), b.prog), {1});
  b.expect(hasNaNOrInf(b.graph, b.floats({1, INFINITY}), b.prog), {1});
  b.run();
}

TEST(enumsAsText) {
  Operation op = Operation::ADD;
  std::istringstream in("LOG_ADD PLUS");
  in >> op;
  CHECK_EQUAL(textOf(op), "LOG_ADD");
  CHECK_THROWS(poplibs_error, "invalid-argument", in >> op);
  CHECK_EQUAL(textOf(SortOrder::NONE), "none");
  CHECK_EQUAL(textOf(TopKParams(2, true, SortOrder::ASCENDING)),
              "{k=2, largest=true, sortOrder=ascending, stableSort=false}");
}

TEST(sorts) {
  OpsBench b;
  const Tensor keys = b.floats({3, 1, 2}), values = b.floats({10, 30, 20});
  b.expect(sort(b.graph, keys, 0, b.prog), {1, 2, 3});
  b.expect(sortKeyValue(b.graph, keys, values, 0, b.prog), {30, 20, 10});
  b.expect(topK(b.graph, b.prog, keys, {2, true, SortOrder::ASCENDING}), {2, 3});
  const auto paired = topKKeyValue(b.graph, b.prog, keys, values, {2, false, SortOrder::DESCENDING, true});
  b.expect(concat(paired.first, paired.second), {2, 1, 20, 30});
  const auto indexed = topKWithPermutation(b.graph, b.prog, keys, {2, true, SortOrder::DESCENDING});
  b.expect(indexed.first, {3, 2});
  b.expect(indexed.second, {0, 2});
  sortKeyValueInPlace(b.graph, keys, values, 0, b.prog);
  b.expect(concat(keys, values), {1, 2, 3, 30, 20, 10});
  sortInPlace(b.graph, values, 0, b.prog);
  b.expect(values, {10, 20, 30});
  b.run();
}

TEST(loops) {
  OpsBench b;
  const Tensor total = b.indices({0}), count = b.indices({0}), limit = b.indices({8});
  const auto accumulate = [&](const Tensor &counter) {
    Sequence body;
    addInPlace(b.graph, total, counter, body);
    return body;
  };
  b.prog.add(countedLoop(b.graph, 4, accumulate));
  b.expect(total, {6});
  b.prog.add(countedLoop(b.graph, 10, 15, 3, accumulate, "named"));
  b.expect(total, {29});
  b.prog.add(countedForLoop(b.graph, count, 2, limit, 3, accumulate(count)));
  b.expect(total, {36});
  b.prog.add(countedForLoop(b.graph, 4, limit, 2, accumulate(limit)));
  b.expect(total, {52});
  b.expect(addForLoopCounterVertex(b.graph, count, limit, -3, 1, b.prog, {}), {1});
  b.expect(count, {5});
  CHECK_THROWS(poplibs_error, "invalid-argument", countedLoop(b.graph, 0, accumulate));
  b.run();
}

TEST(histograms) {
  OpsBench b;
  const Tensor input = b.floats({-3, -1, 0, 1, 2}), levels = b.floats({0, 2});
  b.expect(histogram(b.graph, input, levels, false, b.prog), {2, 2, 1});
  CHECK(
      histogram(b.graph, input, levels, false, b.prog, "h", {{"useFloatArithmetic", "true"}}).elementType() ==
      FLOAT);
  Tensor counts = b.indices({10, 20, 30});
  histogram(b.graph, input, counts, true, levels, false, b.prog);
  b.expect(counts, {12, 22, 31});
  histogram(b.graph, input, counts, false, levels, true, b.prog);
  b.expect(counts, {0, 3, 2});
  b.run();
}
