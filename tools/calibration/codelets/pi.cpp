#include <ipu_builtins.h>
#include <poplar/Vertex.hpp>

using namespace poplar;

// One tile's share of the integral of 4 / (1 + x^2), timed by the tile's own counter.
class Pi : public Vertex {
public:
  Input<unsigned> id, n;
  Input<float> slice;
  Output<float> out;
  Output<unsigned> cycles;

  void compute() {
    const unsigned start = __builtin_ipu_get_scount_l();
    float sum = 0;
    for (unsigned j = id * n; j < (id + 1) * n; ++j) {
      const float x = (j - 0.5f) * slice;
      sum += 4.0f / (1.0f + x * x);
    }
    *out = sum;
    *cycles = __builtin_ipu_get_scount_l() - start;
  }
};
