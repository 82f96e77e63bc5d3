// Gradients and updates of convolutions, pooling, activations and norms; and losses.
#include "approximate.hpp"

#include <poplin/ConvUtil.hpp>
#include <popnn/BatchNorm.hpp>
#include <popnn/InstanceNorm.hpp>
#include <popnn/LayerNorm.hpp>
#include <popnn/Loss.hpp>
#include <popnn/NonLinearity.hpp>
#include <popnn/Pooling.hpp>
#include <popops/Cast.hpp>

using namespace poplar;
using namespace popnn;

TEST(convolutions) {
  Approximate t;
  poplin::ConvParams params(FLOAT, 1, {4}, {2}, 1, 1, 1);
  params.outputTransform.stride = {2};
  const Tensor x = t.floats({1, 1, 4}, {1, 2, 3, 4}), z = t.floats({1, 1, 2}, {1, 10});
  const Tensor w = t.floats({1, 1, 1, 2}, {2, 3}), flipped = t.floats({1, 1, 1, 2}, {0, 0});
  const Tensor bias = t.floats({1}, {1}), two = t.floats({}, {2});
  const poplin::ConvParams back = poplin::getGradientParams(params);
  t.expect(poplin::convolution(t.graph, z, w, back, true, t.prog, "dx", {{"pass", "TRAINING_BWD"}}),
           {2, 3, 20, 30});
  poplin::weightsTransposeChansFlipXY(t.graph, w, flipped, t.prog);
  t.expect(flipped, {3, 2});
  t.expect(poplin::calculateWeightDeltas(t.graph, z, x, params, t.prog), {31, 42});
  t.expect(
      poplin::convolution(t.graph, x, z.expand({0}), poplin::getWeightUpdateParams(params), false, t.prog),
      {31, 42});
  poplin::convolutionWeightUpdate(t.graph, z, w, x, params, -1, t.prog);
  poplin::convolutionWeightUpdate(t.graph, z, w, x, params, two, t.prog);
  t.expect(w, {33, 45});
  poplin::convolutionBiasUpdate(t.graph, z, bias, -1, {}, t.prog);
  poplin::convolutionBiasUpdate(t.graph, z, bias, two, {}, t.prog);
  t.expect(bias, {12});
  t.verify();
}

TEST(poolingAndActivations) {
  Approximate t;
  pooling::PoolParams params(PoolingType::MAX, {4}, {2}, {2}, {0}, {0}, 1, 1, FLOAT);
  const Tensor x = t.floats({1, 1, 4}, {0, 2, 3, 3}), z = t.floats({1, 1, 2}, {1, 10});
  const Tensor y = pooling::pool(t.graph, params, x, t.prog);
  t.expect(pooling::poolInputGradient(t.graph, params, x, y, z, false, t.prog), {0, 1, 10, 10});
  t.expect(pooling::poolInputGradient(t.graph, params, x, y, z, true, t.prog), {0, 1, 5, 5});
  params.poolingType = PoolingType::AVG;
  t.expect(pooling::poolInputGradient(t.graph, params, 1, z, t.prog), {0.5, 0.5, 5, 5});
  t.expect(nonLinearityInputGradient(t.graph, NonLinearityType::RELU, x, t.floats({1, 1, 4}, {1, 2, 3, 4}),
                                     t.prog),
           {0, 2, 3, 4});
  t.verify();
}

/// With one sample and one channel, all the norms are the same.
#define CHECK_NORM(prefix)                                                                                   \
  do {                                                                                                       \
    const Tensor gamma = t.floats({1}, {3}), beta = t.floats({1}, {0});                                      \
    t.expect(prefix##NormGradients(t.graph, x, g, mean, inverse, gamma, t.prog), {-1.5, 0, 0, 1.5});         \
    t.expect(prefix##NormGradients(t.graph, whitened, g, inverse, gamma, t.prog), {-1.5, 0, 0, 1.5});        \
    const auto first = prefix##NormParamGradients(t.graph, x, g, mean, inverse, t.prog);                     \
    const auto second = prefix##NormParamGradients(t.graph, whitened, g, t.prog);                            \
    prefix##NormParamUpdate(t.graph, first.first, first.second, 1, gamma, beta, t.prog);                     \
    prefix##NormParamUpdate(t.graph, second.first, second.second, inverse, gamma, beta, t.prog);             \
    t.expect(concat(gamma, beta), {9, 12});                                                                  \
  } while (false)

TEST(norms) {
  Approximate t;
  const Tensor x = t.floats({1, 1, 4}, {-1, 3, 3, -1}), whitened = t.floats({1, 1, 4}, {-1, 1, 1, -1});
  const Tensor g = t.floats({1, 1, 4}, {0, 3, 3, 2}), mean = t.floats({1}, {1}),
               inverse = t.floats({1}, {0.5});
  CHECK_NORM(bn::batch);
  CHECK_NORM(gn::group);
  CHECK_NORM(ln::layer);
  CHECK_NORM(in::instance);
  t.expect(poplin::normParamGradients(t.graph, whitened, g, t.prog).first, {4});
  t.verify();
}

TEST(losses) {
  Approximate t;
  const Tensor p = t.floats({2, 2}, {0.75, 0.25, 0.75, 0.25}), one = t.floats({}, {1}),
               two = t.floats({}, {2});
  const Tensor labels = t.variable<unsigned>(UNSIGNED_INT, {2}, {0, 1});
  const Tensor count = t.variable<unsigned>(UNSIGNED_INT, {1}, {0});
  const Tensor loss = t.floats({2, 2}, Floats(4)), deltas = t.floats({2, 2, 2}, Floats(8));
  t.prog.add(calcLoss(t.graph, p, labels, loss[0], deltas[0], SUM_SQUARED_LOSS));
  t.prog.add(calcLoss(t.graph, p, labels, loss[0], deltas[0], count, SUM_SQUARED_LOSS));
  t.prog.add(calcLoss(t.graph, p, labels, loss[1], deltas[1], two, one, CROSS_ENTROPY_LOSS));
  t.prog.add(calcLoss(t.graph, p, labels, loss[1], deltas[1], two, one, count, CROSS_ENTROPY_LOSS));
  t.prog.add(calcAccuracy(t.graph, p, labels, count));
  t.expect(loss, {0.0625, 0.5625, -std::log(0.75f), -std::log(0.25f)});
  t.expect(deltas, {-0.25, 0.25, 0.75, -0.75, -0.5, 0.5, 1.5, -1.5});
  t.expect(popops::cast(t.graph, count, FLOAT, t.prog), {3});
  t.verify();
}
