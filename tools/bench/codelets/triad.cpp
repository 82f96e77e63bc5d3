#include <poplar/Vertex.hpp>

using namespace poplar;

class Triad : public Vertex {
public:
  Input<Vector<float>> b, c;
  Output<Vector<float>> a;
  float alpha;

  bool compute() {
    for (unsigned i = 0; i < a.size(); ++i) a[i] = b[i] + alpha * c[i];
    return true;
  }
};
