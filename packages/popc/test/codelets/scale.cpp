#include <poplar/Vertex.hpp>

struct Scale : poplar::Vertex {
  poplar::Input<poplar::Vector<float>> in;
  poplar::Output<poplar::Vector<float>> out;
  float factor;
  void compute() {
    for (unsigned i = 0; i < out.size(); ++i) out[i] = factor * in[i];
  }
};
