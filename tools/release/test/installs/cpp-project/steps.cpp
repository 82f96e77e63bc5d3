#include "steps.hpp"

#include <popops/ElementWise.hpp>

poplar::Tensor doubled(poplar::Graph &graph, const poplar::Tensor &t, poplar::program::Sequence &prog) {
  return popops::map(graph, popops::expr::_1 * 2.0f, {t}, prog, "doubled");
}
