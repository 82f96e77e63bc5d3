// Checks many tensors from one run of one engine.
#pragma once

#include "check.hpp"

#include <popops/codelets.hpp>

using Values = std::vector<double>;

struct OpsBench : Bench {
  OpsBench() { popops::addCodelets(graph); }

  poplar::Tensor of(poplar::Type type, const Values &values, std::vector<std::size_t> shape) {
    return variable(type, shape, values, unsigned(made++ % 4));
  }
  poplar::Tensor of(poplar::Type type, const Values &values) { return of(type, values, {values.size()}); }
  poplar::Tensor floats(const Values &values) { return of(poplar::FLOAT, values); }
  poplar::Tensor scalar(double value) { return of(poplar::FLOAT, {value}, {}); }
  poplar::Tensor indices(const Values &values) { return of(poplar::UNSIGNED_INT, values); }

  /// What `tensor` must hold at this point of the program.
  void expect(const poplar::Tensor &tensor, const Values &values, int line = __builtin_LINE()) {
    checkEqual(line, tensor.numElements(), values.size());
    const poplar::Tensor copy = graph.addVariable(tensor.elementType(), tensor.shape());
    graph.setTileMapping(copy, 0);
    prog.add(poplar::program::Copy(tensor, copy));
    graph.createHostRead(std::to_string(expected.size()), copy);
    expected.push_back({tensor.elementType(), values, line});
  }

  void run() {
    poplar::Engine engine(graph, prog, {{"check", "true"}});
    engine.run();
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const Expected &want = expected[i];
      const Values got = want.type == poplar::FLOAT  ? fetch<float>(engine, i)
                         : want.type == poplar::BOOL ? fetch<char>(engine, i)
                                                     : fetch<int>(engine, i);
      // Eight units in a float's last place, as the oracles are in double.
      const auto isClose = [](double a, double b) { return std::abs(a - b) <= std::ldexp(std::abs(b), -20); };
      if (!std::equal(got.begin(), got.end(), want.values.begin(), isClose))
        checkEqual(want.line, got, want.values);
    }
  }

private:
  struct Expected {
    poplar::Type type;
    Values values;
    int line;
  };

  template <typename T> Values fetch(poplar::Engine &engine, std::size_t i) {
    std::vector<T> values(expected[i].values.size());
    engine.readTensor(std::to_string(i), values.data(), values.data() + values.size());
    return Values(values.begin(), values.end());
  }

  std::vector<Expected> expected;
  int made = 0;
};

template <typename T> std::string textOf(const T &value) {
  std::ostringstream out;
  out << value;
  return out.str();
}
