#pragma once

#include <poplar/Graph.hpp>
#include <popnn/NonLinearityDef.hpp>

namespace popnn {

poplar::Tensor nonLinearity(poplar::Graph &graph, NonLinearityType type, poplar::Tensor t,
                            poplar::program::Sequence &prog, const poplar::DebugContext &debugContext = {});
void nonLinearityInPlace(poplar::Graph &graph, NonLinearityType type, poplar::Tensor t,
                         poplar::program::Sequence &prog, const poplar::DebugContext &debugContext = {});

// These set `scaling` to the factor that the result carries, which is 1 but for SOFTMAX_SCALED.
EMU_CALLS(nonLinearityWithScaling)
poplar::Tensor nonLinearity(poplar::Graph &graph, NonLinearityType type, poplar::Tensor t, float &scaling,
                            poplar::program::Sequence &prog, const poplar::DebugContext &debugContext = {});
EMU_CALLS(nonLinearityInPlaceWithScaling)
void nonLinearityInPlace(poplar::Graph &graph, NonLinearityType type, poplar::Tensor t, float &scaling,
                         poplar::program::Sequence &prog, const poplar::DebugContext &debugContext = {});

/// `act` is the forward output, but for GELU, GELU_ERF and SWISH the input.
poplar::Tensor nonLinearityInputGradient(poplar::Graph &graph, NonLinearityType type, poplar::Tensor act,
                                         poplar::Tensor outGradient, poplar::program::Sequence &prog,
                                         const poplar::DebugContext &debugContext = {});

#define EMU_ACTIVATION(name, kind)                                                                           \
  poplar::Tensor name(poplar::Graph &graph, poplar::Tensor t, poplar::program::Sequence &prog,               \
                      const poplar::DebugContext &debugContext = {});                                        \
  void name##InPlace(poplar::Graph &graph, poplar::Tensor t, poplar::program::Sequence &prog,                \
                     const poplar::DebugContext &debugContext = {});                                         \
  inline poplar::Tensor name(poplar::Graph &graph, poplar::Tensor t, float &scaling,                         \
                             poplar::program::Sequence &prog,                                                \
                             const poplar::DebugContext &debugContext = {}) {                                \
    return nonLinearity(graph, NonLinearityType::kind, t, scaling, prog, debugContext);                      \
  }                                                                                                          \
  inline void name##InPlace(poplar::Graph &graph, poplar::Tensor t, float &scaling,                          \
                            poplar::program::Sequence &prog,                                                 \
                            const poplar::DebugContext &debugContext = {}) {                                 \
    nonLinearityInPlace(graph, NonLinearityType::kind, t, scaling, prog, debugContext);                      \
  }

EMU_ACTIVATION(relu, RELU)
EMU_ACTIVATION(sigmoid, SIGMOID)
EMU_ACTIVATION(tanh, TANH)
EMU_ACTIVATION(gelu, GELU)
EMU_ACTIVATION(geluErf, GELU_ERF)
EMU_ACTIVATION(swish, SWISH)
EMU_ACTIVATION(softmax, SOFTMAX)
EMU_ACTIVATION(softmaxStable, SOFTMAX_STABLE)
EMU_ACTIVATION(scaledSoftmaxStable, SOFTMAX_SCALED)

#undef EMU_ACTIVATION

} // namespace popnn
