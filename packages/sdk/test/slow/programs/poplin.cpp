// Matrix products, convolutions and the rest of poplin.
#include "approximate.hpp"

#include <poplin/Cholesky.hpp>
#include <poplin/ConvPreplan.hpp>
#include <poplin/ConvUtil.hpp>
#include <poplin/MeshGrid.hpp>
#include <poplin/MultiConvolution.hpp>
#include <poplin/Norms.hpp>
#include <poplin/TriangularSolve.hpp>
#include <poplin/codelets.hpp>
#include <poputil/exceptions.hpp>

using namespace poplar;
using namespace poplin;

const Floats left = {1, 2, 3, 4, 5, 6}, right = {1, 0, -2}, product = {-5, -8};

TEST(matrixProducts) {
  Approximate t;
  Graph &graph = t.graph;
  addCodelets(graph);
  const Shape aShape = {2, 3}, bShape = {3, 1};
  matmul::PlanningCache cache;
  const Tensor a = t.fill(createMatMulInputLHS(graph, FLOAT, aShape, bShape, "a", {}, &cache), left);
  const Tensor b = t.fill(createMatMulInputRHS(graph, FLOAT, aShape, bShape, "b", {}, &cache), right);
  CHECK_EQUAL(cache.getImpl().size(), 1);
  t.expect(matMul(graph, a, b, t.prog), product);
  t.expect(matMul(graph, a, preArrangeMatMulInputRHS(graph, aShape, b, t.prog), t.prog), product);

  const Tensor halfA = t.fill(createMatMulInputLHS(graph, HALF, FLOAT, aShape, bShape, "a"), left);
  const Tensor halfB = t.fill(createMatMulInputRHS(graph, HALF, FLOAT, aShape, bShape, "b"), right);
  const Tensor arranged = preArrangeMatMulInputRHS(graph, aShape, halfB, t.prog, FLOAT);
  t.expect(matMul(graph, halfA, arranged, t.prog, FLOAT, "wide", {{"partialsType", "float"}}), product);

  Tensor out = createMatMulOutput(graph, HALF, FLOAT, aShape, bShape, "out");
  matMulWithOutput(graph, halfA, halfB, out, t.prog);
  t.expect(out, product);
  const Tensor sum = t.fill(createMatMulOutput(graph, FLOAT, aShape, bShape, "sum"), {1, 2});
  matMulAcc(graph, sum, 2, a, b, t.prog);
  matMulAcc(graph, sum, t.floats({}, {10}), a, b, t.prog);
  t.expect(sum, {-59, -94});
  t.verify();

  CHECK_THROWS(poputil::poplibs_error, "shape-mismatch", matMul(graph, a, a, t.prog));
  CHECK_THROWS(std::exception, "invalid-option", matMul(graph, a, b, t.prog, "", {{"partialType", "half"}}));
}

TEST(groupedProducts) {
  Approximate t;
  Graph &graph = t.graph;
  const Shape aShape = {2, 1, 3}, bShape = {2, 3, 1};
  const Tensor a = t.fill(createMatMulGroupedInputLHS(graph, HALF, FLOAT, aShape, bShape, "a"), left);
  const Tensor b =
      t.fill(createMatMulGroupedInputRHS(graph, HALF, FLOAT, aShape, bShape, "b"), {1, 0, -2, 0, 1, 0});
  t.expect(matMulGrouped(graph, a, preArrangeMatMulGroupedInputRHS(graph, aShape, b, t.prog, FLOAT), t.prog,
                         FLOAT),
           {-5, 5});
  const Tensor out = createMatMulGroupedOutput(graph, HALF, FLOAT, aShape, bShape, "out");
  matMulGroupedWithOutput(graph, a, transposeGroupedMatrix(a), out, t.prog);
  matMulGroupedAcc(graph, out, 2, a, b, t.prog);
  matMulGroupedAcc(graph, out, t.floats({}, {10}), a, b, t.prog);
  t.expect(out, {14 - 60, 77 + 60});
  t.verify();
}

TEST(plansAreWrittenToStreams) {
  Bench t;
  std::ostringstream plain, grouped, conv;
  matMulReportPlan(plain, t.graph, HALF, FLOAT, {2, 3}, {3, 1});
  matMulGroupedReportPlan(grouped, t.graph, HALF, HALF, {2, 2, 3}, {2, 3, 1}, {{"partialsType", "half"}});
  PlanningCache cache;
  reportPlanInfo(conv, t.graph, ConvParams(FLOAT, HALF, 1, {5}, {2}, 1, 1, 1), {}, &cache);
  CHECK_CONTAINS(plain.str(), "half in, float partials, float out");
  CHECK_CONTAINS(grouped.str(), "half in, half partials, half out");
  CHECK_CONTAINS(conv.str(), "float in, float partials, half out");
  CHECK_EQUAL(cache.size(), 1);
}

TEST(convolutionParameters) {
  const ConvParams::InputTransform input({1}, {2}, {3}, {4}, {5}, {true}),
      kernel({0}, {1}, {2}, {1}, {0}, {false});
  const ConvParams params(HALF, FLOAT, 2, {10}, {4}, 3, 5, 7, input, kernel, {{1}, {2}, {3}, {4}, {5}});
  params.validate();
  CHECK(params.inputType == HALF && params.outputType == FLOAT);
  CHECK_EQUAL((Shape{params.getBatchSize(), params.getNumFieldDims(), params.getInputSize(0),
                     params.getNumConvGroups()}),
              {2, 1, 10, 7});
  CHECK_EQUAL((Shape{params.getNumInputChansPerConvGroup(), params.getNumOutputChansPerConvGroup(),
                     params.getNumInputChans(), params.getNumOutputChans()}),
              {3, 5, 21, 35});
  CHECK_EQUAL((Shape{params.getTruncatedInputSize(0), params.getTransformedInputSize(0),
                     params.getTruncatedKernelSize(0), params.getTransformedKernelSize(0)}),
              {7, 28, 3, 6});
  CHECK_EQUAL((Shape{params.getUntransformedOutputSize(0), params.getOutputSize(0)}), {23, 16});
  CHECK(params.getInputFieldShape() == Shape{10} && params.getKernelShape() == Shape{4});
  CHECK_EQUAL(params.getOutputFieldShape(), {16});

  ConvParams changed = params;
  CHECK(changed == params && !(changed < params));
  changed.outputTransform.truncationUpper = {30};
  CHECK(changed != params && params < changed);
  CHECK_THROWS(poputil::poplibs_error, "invalid-shape", changed.validate());
}

TEST(convolutions) {
  Approximate t;
  Graph &graph = t.graph;
  ConvParams params(FLOAT, 1, {5}, {2}, 1, 1, 1);
  params.inputTransform.paddingLower = {1};
  params.outputTransform.stride = {2};
  const Tensor in = t.fill(createInput(graph, params, "in"), {1, 2, 3, 4, 5});
  const Tensor weights = t.fill(createWeights(graph, params), {10, 1});
  const Tensor result = convolution(graph, in, weights, params, false, t.prog);
  addBias(graph, result, t.fill(createBiases(graph, result), {100}), t.prog);
  t.expect(result, {101, 123, 145});
  const Tensor out = graph.clone(result);
  convolutionWithOutput(graph, in, weights, out, params, true, t.prog);
  addBias(graph, out, t.fill(createBiases(graph, out, params), {-1}), t.prog);
  t.expect(out, {9, 31, 53});
  t.verify();
}

TEST(convolutionIndices) {
  ConvParams params(FLOAT, 1, {9, 5}, {1, 2}, 1, 1, 1);
  params.inputTransform.paddingLower = {0, 1};
  params.outputTransform.stride = {1, 2};
  CHECK_EQUAL(getInputIndex(1, 2, 0, params), 3);
  CHECK_EQUAL(getKernelIndex(1, 2, 4, params), 1);
  CHECK(getInputIndex(1, 0, 0, params) == ~0u && getKernelIndex(1, 0, 4, params) == ~0u);
  CHECK_EQUAL(getDilatedSize(3, 4), 9);
}

TEST(severalConvolutions) {
  Approximate t;
  const ConvParams wide(FLOAT, 1, {3}, {2}, 1, 1, 1), narrow(FLOAT, 1, {2}, {1}, 1, 1, 1);
  const std::vector<multiconv::CreateTensorArgs> tensors = {{wide, {}, "wide"}, {narrow, {}, "narrow"}};
  const auto operands = [&](unsigned i, const Floats &in,
                            const Floats &weights) -> multiconv::ConvolutionArgs {
    return {t.fill(multiconv::createInput(t.graph, tensors, i), in),
            t.fill(multiconv::createWeights(t.graph, tensors, i), weights),
            tensors[i].params,
            {}};
  };
  const auto results =
      multiconv::convolution(t.graph, {operands(0, {1, 2, 3}, {10, 1}), operands(1, {4, 5}, {2})}, false,
                             t.prog, "both", {{"planType", "serial"}});
  t.expect(results.at(0), {12, 23});
  t.expect(results.at(1), {8, 10});
  t.verify();
}

TEST(factorisationsAndPlansMadeAhead) {
  Approximate t;
  const Target &target = t.graph.getTarget();
  const OptionFlags options = {{"blockSize", "1"}, {"availableMemoryProportion", "0.3"}};
  const auto products = getCholeskyMatMulPrePlanParameters(FLOAT, {2, 2}, true, options);
  CHECK_EQUAL(products.size(), 1);
  matmul::PlanningCache cache;
  preplanMatMuls({MatMulPlanParams(&target, products[0].first, &products[0].second)}, cache);
  CHECK_EQUAL(cache.size(), 1);
  const Tensor a = t.fill(createCholeskyInput(t.graph, FLOAT, {2, 2}, false, "a"), {4, 6, 6, 25});
  t.expect(cholesky(t.graph, a, true, t.prog, "lower", options, &cache), {2, 0, 3, 4});
  CHECK_EQUAL(cache.size(), 1);
  choleskyInPlace(t.graph, a, false, t.prog);
  t.expect(a, {2, 3, 0, 4});
  t.verify();

  preplanConvolutions({ConvPlanParams(&target, {FLOAT, 1, {3}, {2}, 1, 1, 1}, nullptr)}, cache);
  preplan({ConvPlanParams(&target, {FLOAT, 1, {4}, {2}, 1, 1, 1}, nullptr)},
          {MatMulPlanParams(&target, {HALF, HALF, {2, 3}, {3, 4}}, nullptr)}, cache);
  CHECK_EQUAL(cache.size(), 4);
}

TEST(triangularSystems) {
  Approximate t;
  const OptionFlags options = {{"blockSize", "1"}};
  const auto products =
      getTriangularSolveMatMulPrePlanParameters(FLOAT, FLOAT, {2, 2}, {2, 1}, true, false, options);
  CHECK_EQUAL(products.size(), 1);
  PlanningCache cache;
  preplanMatMuls({MatMulPlanParams(&t.graph.getTarget(), products[0].first, &products[0].second)}, cache);
  const Tensor a =
      t.fill(createTriangularSolveInputLHS(t.graph, FLOAT, FLOAT, {2, 2}, {2, 1}, true, "a"), {2, 3, 5, 4});
  const Tensor b =
      t.fill(createTriangularSolveInputRHS(t.graph, FLOAT, FLOAT, {2, 2}, {2, 1}, true, "b"), {8, 8});
  t.expect(triangularSolve(t.graph, a, b, true, false, false, t.prog, "x", options, &cache), {1, 2});
  CHECK_EQUAL(cache.size(), 1);
  t.expect(triangularSolve(t.graph, a, b.transpose(), false, true, false, t.prog), {-1, 2});
  t.expect(triangularSolve(t.graph, a, b.transpose(), false, false, true, t.prog), {8, -16});
  t.expect(triangularMask(t.graph, a, false, true, t.prog), {1, 3, 0, 1});
  t.verify();
}

TEST(norms) {
  Approximate t;
  Graph &graph = t.graph;
  const Tensor acts = t.floats({2, 2}, {1, 10, 3, 18});
  const auto statistics = normStatistics(graph, acts, 0, t.prog, false);
  t.expect(statistics.first, {2, 14});
  t.expect(statistics.second, {1, 0.25});
  t.expect(normStatistics(graph, acts, 4, t.prog, true, true, FLOAT, "unbiased").second,
           {1 / std::sqrt(6.f), 1 / 6.f});
  const Tensor whitened = normWhiten(graph, acts, statistics.first, statistics.second, t.prog);
  const auto both = createNormParams(graph, acts);
  t.expect(normalise(graph, whitened, t.fill(both.first, {2, 3}), t.fill(both.second, {10, 20}), t.prog),
           {8, 17, 12, 23});
  t.verify();
  CHECK(createNormGamma(graph, acts).shape() == Shape{2} && createNormBeta(graph, acts).shape() == Shape{2});
  CHECK(createNormGamma(graph, acts, HALF).elementType() == HALF);
  CHECK(createNormBeta(graph, acts, HALF).elementType() == HALF);
}

TEST(grids) {
  Approximate t;
  const std::vector<Tensor> grids =
      meshgrid2d(t.graph, linspace(t.graph, FLOAT, 3, 2, 3), linspace(t.graph, FLOAT, -4, 8, 2));
  t.expect(grids.at(0), {3, 2.5, 2, 3, 2.5, 2});
  t.expect(grids.at(1), {-4, -4, -4, 8, 8, 8});
  t.verify();
}
