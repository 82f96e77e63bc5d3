#pragma once

#include <poplar/Graph.hpp>

namespace poplin {

poplar::Tensor createNormGamma(poplar::Graph &graph, const poplar::Tensor &acts,
                               const poplar::DebugContext &debugContext = {});
poplar::Tensor createNormGamma(poplar::Graph &graph, const poplar::Tensor &acts, const poplar::Type &type,
                               const poplar::DebugContext &debugContext = {});
poplar::Tensor createNormBeta(poplar::Graph &graph, const poplar::Tensor &acts,
                              const poplar::DebugContext &debugContext = {});
poplar::Tensor createNormBeta(poplar::Graph &graph, const poplar::Tensor &acts, const poplar::Type &type,
                              const poplar::DebugContext &debugContext = {});
/// Gamma and beta.
std::pair<poplar::Tensor, poplar::Tensor> createNormParams(poplar::Graph &graph, const poplar::Tensor &acts,
                                                           const poplar::DebugContext &debugContext = {});

/// The mean and the inverse standard deviation of each channel of [batch, channels, field...].
std::pair<poplar::Tensor, poplar::Tensor> normStatistics(poplar::Graph &graph, const poplar::Tensor &acts,
                                                         float eps, poplar::program::Sequence &prog,
                                                         bool unbiasedVarEstimate, bool stableAlgo = false,
                                                         const poplar::Type &partialsType = poplar::FLOAT,
                                                         const poplar::DebugContext &debugContext = {});
/// (acts - mean) * invStdDev
poplar::Tensor normWhiten(poplar::Graph &graph, const poplar::Tensor &acts, const poplar::Tensor &mean,
                          const poplar::Tensor &invStdDev, poplar::program::Sequence &prog,
                          const poplar::DebugContext &debugContext = {});
/// actsWhitened * gamma + beta
poplar::Tensor normalise(poplar::Graph &graph, const poplar::Tensor &actsWhitened,
                         const poplar::Tensor &gamma, const poplar::Tensor &beta,
                         poplar::program::Sequence &prog, const poplar::DebugContext &debugContext = {});

/// The gradients of gamma and beta.
std::pair<poplar::Tensor, poplar::Tensor>
normParamGradients(poplar::Graph &graph, const poplar::Tensor &actsWhitened, const poplar::Tensor &gradsIn,
                   poplar::program::Sequence &prog, const poplar::Type &partialsType = poplar::FLOAT,
                   const poplar::DebugContext &debugContext = {});

} // namespace poplin
