#include <poplar/Vertex.hpp>

struct PrefixSums : poplar::Vertex {
  poplar::InOut<poplar::Vector<float>> data;

  void compute() {
    for (unsigned i = 1; i < data.size(); ++i)
      data[i] += data[i - 1];
  }
};
