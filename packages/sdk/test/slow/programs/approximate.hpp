// Checks many floating-point results from one engine.
#pragma once

#include "check.hpp"

using Shape = std::vector<std::size_t>;
using Floats = std::vector<float>;

struct Approximate : Bench {
  poplar::Tensor floats(const Shape &shape, const Floats &values) {
    return variable(poplar::FLOAT, shape, values);
  }

  /// Gives values to a tensor that a library made.
  poplar::Tensor fill(const poplar::Tensor &tensor, const Floats &values) {
    graph.setInitialValue(tensor, values);
    return tensor;
  }

  /// Notes what a tensor of floats must hold at the end of the program.
  void expect(const poplar::Tensor &tensor, const Floats &values, int line = __builtin_LINE()) {
    checkEqual(line, tensor.numElements(), values.size());
    tensors.push_back(tensor.flatten());
    for (float value : values)
      wanted.emplace_back(line, value);
  }

  void verify() {
    const Floats got = read<float>(poplar::concat(tensors));
    for (std::size_t i = 0; i < got.size(); ++i)
      if (!(std::abs(got[i] - wanted[i].second) <= 1e-5f * std::max(1.f, std::abs(wanted[i].second))))
        checkEqual(wanted[i].first, got[i], wanted[i].second);
  }

  std::vector<poplar::Tensor> tensors;
  std::vector<std::pair<int, float>> wanted;
};
