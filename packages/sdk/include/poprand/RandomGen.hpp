#pragma once

#include <poplar/Graph.hpp>
#include <poputil/exceptions.hpp>

namespace poprand {

/// Seeds the tiles' generators, from a pair of unsigned integers.
void setSeed(poplar::Graph &graph, const poplar::Tensor &masterSeed, std::uint32_t seedModifier,
             poplar::program::Sequence &prog, const poplar::DebugContext &debugContext = {});

// With a null seed, the numbers come from the tiles' generators. `reference` gives the shape and the layout.

poplar::Tensor uniform(poplar::Graph &graph, const poplar::Tensor *seed, std::uint32_t seedModifier,
                       const poplar::Tensor &reference, const poplar::Type &outType, double minVal,
                       double maxVal, poplar::program::Sequence &prog,
                       const poplar::DebugContext &debugContext = {});
poplar::Tensor logUniform(poplar::Graph &graph, const poplar::Tensor *seed, std::uint32_t seedModifier,
                          const poplar::Tensor &reference, const poplar::Type &outType, double minVal,
                          double maxVal, poplar::program::Sequence &prog, double base = M_E,
                          const poplar::DebugContext &debugContext = {});
poplar::Tensor bernoulli(poplar::Graph &graph, const poplar::Tensor *seed, std::uint32_t seedModifier,
                         const poplar::Tensor &reference, const poplar::Type &outType, double prob,
                         poplar::program::Sequence &prog, const poplar::DebugContext &debugContext = {});
poplar::Tensor normal(poplar::Graph &graph, const poplar::Tensor *seed, std::uint32_t seedModifier,
                      const poplar::Tensor &reference, const poplar::Type &outType, double mean,
                      double stdDev, poplar::program::Sequence &prog,
                      const poplar::DebugContext &debugContext = {});
/// Stays within `alpha` standard deviations of the mean.
poplar::Tensor truncatedNormal(poplar::Graph &graph, const poplar::Tensor *seed, std::uint32_t seedModifier,
                               const poplar::Tensor &reference, const poplar::Type &outType, double mean,
                               double stdDev, double alpha, poplar::program::Sequence &prog,
                               const poplar::DebugContext &debugContext = {});

poplar::Tensor dropout(poplar::Graph &graph, const poplar::Tensor *seed, std::uint32_t seedModifier,
                       const poplar::Tensor &input, const poplar::Tensor &reference, double keepProbability,
                       double scale, poplar::program::Sequence &prog,
                       const poplar::DebugContext &debugContext = {});
poplar::Tensor dropout(poplar::Graph &graph, const poplar::Tensor *seed, std::uint32_t seedModifier,
                       const poplar::Tensor &input, const poplar::Tensor &reference, double keepProbability,
                       double scale, bool outputClonesRef, poplar::program::Sequence &prog,
                       const poplar::DebugContext &debugContext = {});
/// The mask has the shape of `reference`, and is broadcast to that of `input`.
poplar::Tensor shapedDropout(poplar::Graph &graph, const poplar::Tensor *seed, std::uint32_t seedModifier,
                             const poplar::Tensor &input, const poplar::Tensor &reference,
                             double keepProbability, double scale, poplar::program::Sequence &prog,
                             const poplar::DebugContext &debugContext = {});

} // namespace poprand
