#include <poplar/Vertex.hpp>

using namespace poplar;

class DotProduct : public Vertex {
public:
  Input<Vector<float>> a, b;
  Output<float> out;

  void compute() {
    float sum = 0;
    for (unsigned i = 0; i < a.size(); ++i) sum += a[i] * b[i];
    *out = sum;
  }
};

class Sum : public Vertex {
public:
  Input<Vector<float>> in;
  Output<float> out;

  void compute() {
    float sum = 0;
    for (unsigned i = 0; i < in.size(); ++i) sum += in[i];
    *out = sum;
  }
};
