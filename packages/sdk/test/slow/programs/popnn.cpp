// Activations, pooling, norms, searches and recurrent layers.
#include "approximate.hpp"

#include <popnn/BatchNorm.hpp>
#include <popnn/Gru.hpp>
#include <popnn/InstanceNorm.hpp>
#include <popnn/LayerNorm.hpp>
#include <popnn/LogSoftmax.hpp>
#include <popnn/Loss.hpp>
#include <popnn/Lstm.hpp>
#include <popnn/NonLinearity.hpp>
#include <popnn/Norms.hpp>
#include <popnn/Pooling.hpp>
#include <popnn/SpatialSoftMax.hpp>
#include <popnn/codelets.hpp>
#include <poputil/exceptions.hpp>

using namespace poplar;
using namespace popnn;
using Indices = std::vector<unsigned>;

float logistic(float x) { return 1 / (1 + std::exp(-x)); }

/// Tries the four forms of an activation on {-1, 2}.
#define CHECK_ACTIVATION(name, factor, ...)                                                                  \
  do {                                                                                                       \
    const Tensor x = t.floats({3, 2}, {-1, 2, -1, 2, -1, 2});                                                \
    float first = 0, second = 0;                                                                             \
    popnn::name##InPlace(t.graph, x[1], t.prog);                                                             \
    popnn::name##InPlace(t.graph, x[2], first, t.prog);                                                      \
    for (const Tensor &y :                                                                                   \
         {popnn::name(t.graph, x[0], t.prog), popnn::name(t.graph, x[0], second, t.prog), x[1], x[2]})       \
      t.expect(y, __VA_ARGS__);                                                                              \
    CHECK(first == factor && second == factor);                                                              \
  } while (false)

TEST(activations) {
  Approximate t;
  addCodelets(t.graph);
  const float scaling = 62000;
  CHECK_ACTIVATION(relu, 1, {0, 2});
  CHECK_ACTIVATION(sigmoid, 1, {logistic(-1), logistic(2)});
  CHECK_ACTIVATION(tanh, 1, {std::tanh(-1.f), std::tanh(2.f)});
  CHECK_ACTIVATION(gelu, 1, {-0.158808f, 1.954598f});
  CHECK_ACTIVATION(geluErf, 1, {-0.158655f, 1.954500f});
  CHECK_ACTIVATION(swish, 1, {-logistic(-1), 2 * logistic(2)});
  CHECK_ACTIVATION(softmax, 1, {logistic(-3), logistic(3)});
  CHECK_ACTIVATION(softmaxStable, 1, {logistic(-3), logistic(3)});
  CHECK_ACTIVATION(scaledSoftmaxStable, scaling, {scaling * logistic(-3), scaling * logistic(3)});

  const Tensor x = t.floats({3, 2}, {-1, 2, -1, 2, -1, 2});
  nonLinearityInPlace(t.graph, NonLinearityType::HARD_SIGMOID, x[1], t.prog);
  logSoftmaxInPlace(t.graph, x[2], t.prog);
  for (const Tensor &y : {nonLinearity(t.graph, NonLinearityType::HARD_SIGMOID, x[0], t.prog), x[1]})
    t.expect(y, {0.3f, 0.9f});
  for (const Tensor &y : {logSoftmax(t.graph, x[0], t.prog), x[2]})
    t.expect(y, {std::log(logistic(-3)), std::log(logistic(3))});
  t.verify();
}

TEST(spatialSoftmaxes) {
  Approximate t;
  const Tensor field = t.floats({1, 2, 2}, {0, 0, 0, 2 * std::log(5.f)});
  const auto result = spatialSoftMax2D(t.graph, t.prog, field, 2);
  t.expect(result.first, {0.5, 0.5});
  t.expect(result.second, {2});
  t.expect(spatialSoftMax2D(t.graph, t.prog, t.floats({1, 2, 2}, {0, 3, 1, 0}), 2, true).first, {-1, 1});
  t.verify();
}

TEST(pools) {
  Approximate t;
  const Tensor in = t.floats({1, 2, 6}, {1, 2, 3, 4, 5, 6, 60, 50, 40, 30, 20, 10});
  pooling::PoolParams params(PoolingType::MAX, {6}, {3}, {2}, {1}, {-1}, 2, 1, FLOAT);
  CHECK_EQUAL(params.getNumFieldDims(), 1);
  CHECK_EQUAL(getOutputFieldShape(params), {2});
  t.expect(pool(t.graph, params, in, t.prog), {2, 4, 60, 50});
  params.poolingType = PoolingType::AVG;
  t.expect(pool(t.graph, params, in, t.prog, "mean", {{"optimizeForSpeed", "true"}}), {1.5, 3, 55, 40});
  t.verify();
}

/// Whitens and normalises `acts` by `statistics`, which must make each element -1 or 1.
#define CHECK_NORM(kind, acts, statistics, ...)                                                              \
  do {                                                                                                       \
    const auto both = statistics;                                                                            \
    const Floats signs = __VA_ARGS__;                                                                        \
    const auto results = kind##Normalise(t.graph, acts, gamma, beta, both.first, both.second, t.prog);       \
    t.expect(kind##NormWhiten(t.graph, acts, both.first, both.second, t.prog), signs);                       \
    t.expect(results.second, signs);                                                                         \
    t.expect(results.first, {10 + 2 * signs[0], 10 + 2 * signs[1], 20 + 3 * signs[2], 20 + 3 * signs[3]});   \
  } while (false)

TEST(norms) {
  Approximate t;
  const Tensor apart = t.floats({1, 2, 2}, {1, 3, 18, 10}), alike = t.floats({1, 2, 2}, {1, 1, 5, 5});
  const Tensor gamma = t.fill(createNormGamma(t.graph, apart), {2, 3});
  const Tensor beta = t.fill(createNormBeta(t.graph, apart), {10, 20});
  CHECK_EQUAL(createNormParams(t.graph, apart).second.shape(), {2});
  CHECK_NORM(bn::batch, apart, bn::batchNormStatistics(t.graph, apart, 0, t.prog, false), {-1, 1, 1, -1});
  CHECK_NORM(gn::group, apart, gn::groupNormStatistics(t.graph, apart, 0, t.prog, 2, false), {-1, 1, 1, -1});
  CHECK_NORM(in::instance, apart, in::instanceNormStatistics(t.graph, apart, 0, t.prog, false),
             {-1, 1, 1, -1});
  CHECK_NORM(ln::layer, alike, ln::layerNormStatistics(t.graph, alike, 0, t.prog, false), {-1, -1, 1, 1});
  t.expect(bn::batchNormalise(t.graph, apart, gamma, beta, t.prog), {12, 16, 74, 50});
  const OptionFlags adjacent = {{"groupNormStridedChannelGrouping", "false"}};
  t.expect(
      gn::groupNormStatistics(t.graph, apart.reshape({1, 4}), 4, t.prog, 2, true, true, FLOAT, "", adjacent)
          .second,
      {1 / std::sqrt(6.f), 1 / 6.f});
  t.verify();
}

TEST(searches) {
  Approximate t;
  const Tensor x = t.floats({2, 3}, {5, 9, 7, 3, 2, 4});
  const auto most = maxAndArgMax(t.graph, x, t.prog), least = minAndArgMin(t.graph, x, t.prog);
  Tensor indices;
  t.expect(topK(t.graph, x, indices, 2, true, t.prog), {9, 7, 4, 3});
  t.expect(concat(most.first, least.first), {9, 4, 5, 2});
  const Tensor found = concat(
      {argMax(t.graph, x, t.prog), most.second, argMin(t.graph, x, t.prog), least.second, indices.flatten()});
  t.verify();
  CHECK_EQUAL(t.read<unsigned>(found), {1, 2, 1, 2, 0, 1, 0, 1, 1, 2, 2, 0});
}

// The layers have one input, one output and one sequence.
const Floats inputs = {1, -2}, inputWeights = {0.1f, 0.2f, 0.3f, 0.4f},
             outputWeights = {0.5f, -0.6f, 0.7f, -0.8f}, biases = {0.9f, 1, -1.1f, 1.2f};

float weighed(int gate, float x, float h) {
  return inputWeights[gate] * x + outputWeights[gate] * h + biases[gate];
}

TEST(lstms) {
  Approximate t;
  lstm::LstmParams params(FLOAT, 1, 2, {1, 1});
  CHECK(params.cellOrder.at(2) == BASIC_LSTM_CELL_CANDIDATE && !params.rnn.variableTimeSteps());
  std::swap(params.cellOrder[0], params.cellOrder[3]);
  poplin::PlanningCache cache;
  const Tensor in =
      t.fill(lstm::createInput(t.graph, params, "in", {{"inferenceOnly", "true"}}, &cache), inputs);
  const auto kernel = lstm::createWeightsKernel(t.graph, params, "kernel");
  const lstm::LstmWeights weights = {t.fill(kernel.first, inputWeights), t.fill(kernel.second, outputWeights),
                                     t.fill(lstm::createWeightsBiases(t.graph, params, "biases"), biases)};
  CHECK_EQUAL(lstm::createWeights(t.graph, params, "weights").biases.shape(), {4, 1});
  const lstm::LstmState given = {t.fill(lstm::createInitialOutput(t.graph, params, "h"), {0.5}),
                                 t.fill(lstm::createInitialCellState(t.graph, params, "c"), {2})};
  t.expect(given.getAsTensor(), {0.5, 2});
  float h = 0.5, c = 2;
  Floats outputs;
  for (float x : inputs) {
    c = logistic(weighed(3, x, h)) * c + logistic(weighed(1, x, h)) * std::tanh(weighed(2, x, h));
    outputs.push_back(h = logistic(weighed(0, x, h)) * std::tanh(c));
  }
  const auto result = lstm::lstmFwd(t.graph, params, given, in, weights, nullptr, t.prog);
  t.expect(result.first, outputs);
  t.expect(result.second, {c});

  const lstm::LstmParams oneStep(FLOAT, 1, 2, t.variable<unsigned>(UNSIGNED_INT, {1}, {1}), {1, 1},
                                 NonLinearityType::SIGMOID, NonLinearityType::RELU);
  CHECK(oneStep.rnn.variableTimeSteps() && !oneStep.rnn.batchVariableTimeSteps());
  const lstm::LstmState zeros = lstm::createInitialState(t.graph, oneStep, "state");
  lstm::zeroInitialState(t.graph, zeros, t.prog);
  t.expect(lstm::lstmFwd(t.graph, oneStep, zeros, in, weights, nullptr, t.prog).first,
           {weighed(3, 1, 0) * logistic(weighed(1, 1, 0) * logistic(weighed(2, 1, 0))), 0});
  t.verify();

  params.cellOrder[0] = BASIC_LSTM_CELL_NUM_UNITS;
  CHECK_THROWS(poputil::poplibs_error, "invalid-argument", lstm::createWeights(t.graph, params, ""));
}

/// The slope of `f` at `x`, by finite differences.
float slope(const std::function<float(float)> &f, float x) { return (f(x + 0.01f) - f(x - 0.01f)) / 0.02f; }

TEST(lstmGradients) {
  Approximate t;
  lstm::LstmParams params(FLOAT, 1, 1, {1, 1});
  const lstm::LstmWeights weights = {t.floats({4, 1, 1}, inputWeights), t.floats({4, 1, 1}, outputWeights),
                                     t.floats({4, 1}, biases)};
  const lstm::LstmState state = {t.floats({1, 1}, {0.5}), t.floats({1, 1}, {2})};
  const Tensor in = t.floats({1, 1, 1}, {-2}), outGrad = t.floats({1, 1, 1}, {1}),
               cellGrad = t.floats({1, 1}, {0.5});
  // The loss is the output, and `share` of the cell state. `shift` moves the forget gate's bias.
  const auto loss = [](float x, float c, float shift, float share) {
    c = logistic(weighed(0, x, 0.5) + shift) * c +
        logistic(weighed(1, x, 0.5)) * std::tanh(weighed(2, x, 0.5));
    return logistic(weighed(3, x, 0.5)) * std::tanh(c) + share * c;
  };
  Tensor kept, inGrad, deltas;
  const Tensor out = lstm::lstmFwd(t.graph, params, state, in, weights, &kept, t.prog).first;
  t.expect(lstm::lstmBwd(t.graph, params, t.prog, state, kept, weights, in, out, outGrad, nullptr, &inGrad,
                         &deltas)
               .cellState,
           {slope([&](float c) { return loss(-2, c, 0, 0); }, 2)});
  t.expect(inGrad, {slope([&](float x) { return loss(x, 2, 0, 0); }, -2)});
  t.expect(lstm::lstmWU(t.graph, params, t.prog, state, kept, deltas, weights, in, out).biases[0],
           {slope([&](float shift) { return loss(-2, 2, shift, 0); }, 0)});

  const float biasGrad = slope([&](float shift) { return loss(-2, 2, shift, 0.5); }, 0);
  const lstm::LstmState lastGrad = {Tensor(), cellGrad};
  lstm::LstmWeights first, second;
  lstm::lstmBwdWithWU(t.graph, params, t.prog, state, kept, weights, in, out, outGrad, &lastGrad, nullptr,
                      first);
  lstm::lstmBwdWithWU(t.graph, params, t.prog, state, kept, weights, in, out, outGrad, &cellGrad, &inGrad,
                      second, "second");
  t.expect(first.inputWeights[0], {-2 * biasGrad});
  t.expect(second.outputWeights[0], {0.5f * biasGrad});
  t.verify();

  params.calcInputGradients = false;
  CHECK_THROWS(poputil::poplibs_error, "invalid-argument",
               lstm::lstmBwd(t.graph, params, t.prog, state, kept, weights, in, out, outGrad, nullptr,
                             &inGrad, nullptr));
}

TEST(gruGradients) {
  Approximate t;
  const gru::GruParams params(FLOAT, 1, 2, {1, 1});
  const gru::GruWeights weights = {t.floats({4, 1, 1}, inputWeights).slice(0, 3),
                                   t.floats({4, 1, 1}, outputWeights).slice(0, 3),
                                   t.floats({4, 1}, biases).slice(0, 3)};
  const Tensor state = t.floats({1, 1}, {0.5}), in = t.floats({2, 1, 1}, inputs),
               outGrad = t.floats({2, 1, 1}, {1, 1});
  // `shift` moves the update gate's bias.
  const auto step = [](float x, float h, float shift) {
    const float update = logistic(weighed(1, x, h) + shift);
    return update * h + (1 - update) * std::tanh(weighed(2, x, logistic(weighed(0, x, h)) * h));
  };
  const auto loss = [&](float h, float shift) {
    return step(1, h, shift) + step(-2, step(1, h, shift), shift);
  };
  Tensor kept, inGrad, deltas;
  Tensor out = gru::gruFwd(t.graph, params, state, in, weights, &kept, t.prog);
  t.expect(gru::gruBwd(t.graph, params, t.prog, state, kept, weights, in, out, outGrad, nullptr, &deltas),
           {slope([&](float h) { return loss(h, 0); }, 0.5)});
  t.expect(gru::gruWU(t.graph, params, t.prog, state, kept, deltas, weights, in, out).biases[1],
           {slope([&](float shift) { return loss(0.5, shift); }, 0)});

  const Tensor length = t.variable<unsigned>(UNSIGNED_INT, {1}, {1});
  gru::GruWeights weightsGrad;
  out = gru::gruFwd(t.graph, params, state, in, length, weights, &kept, t.prog);
  gru::gruBwdWithWU(t.graph, params, t.prog, state, kept, weights, in, length, out, outGrad, &inGrad,
                    weightsGrad);
  t.expect(inGrad, {slope([&](float x) { return step(x, 0.5, 0); }, 1), 0});
  t.expect(weightsGrad.biases[1], {slope([&](float shift) { return step(1, 0.5, shift); }, 0)});
  t.verify();
}

TEST(grus) {
  Approximate t;
  gru::GruParams params(FLOAT, 1, 2, {1, 1});
  CHECK(params.cellOrder.at(1) == BASIC_GRU_CELL_UPDATE_GATE);
  const auto three = [](const Floats &all) { return Floats(all.begin(), all.begin() + 3); };
  const Tensor in = t.fill(gru::createInput(t.graph, params, "in"), inputs);
  const Tensor state = t.fill(gru::createInitialState(t.graph, params, "state", {}, nullptr), {0.5});
  const gru::GruWeights weights = gru::createWeights(t.graph, params, "weights");
  t.fill(weights.inputWeights, three(inputWeights));
  t.fill(weights.outputWeights, three(outputWeights));
  t.fill(weights.biases, three(biases));
  float h = 0.5;
  Floats outputs;
  for (float x : inputs) {
    const float update = logistic(weighed(1, x, h));
    outputs.push_back(h = update * h +
                          (1 - update) * std::tanh(weighed(2, x, logistic(weighed(0, x, h)) * h)));
  }
  t.expect(gru::gruFwd(t.graph, params, state, in, weights, nullptr, t.prog), outputs);
  const Tensor length = t.variable<unsigned>(UNSIGNED_INT, {1}, {1});
  t.expect(gru::gruFwd(t.graph, params, state, in, length, weights, nullptr, t.prog), {outputs[0], 0});
  t.expect(
      gru::gruFwd(t.graph, gru::GruParams(FLOAT, 1, 2, length, {1, 1}), state, in, weights, nullptr, t.prog),
      {outputs[0], 0});
  params.outputFullSequence = false;
  t.expect(gru::gruFwd(t.graph, params, state, in, weights, nullptr, t.prog), {h});
  t.verify();

  params.resetAfter = true;
  params.rnn.layerSizes = {4, 5};
  CHECK_EQUAL(gru::createWeightsBiases(t.graph, params, "biases").shape(), {3, 2, 5});
  CHECK_EQUAL(gru::createWeightsKernel(t.graph, params, "kernel").first.shape(), {3, 4, 5});
}
