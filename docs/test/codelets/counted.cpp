#include <ipu_builtins.h>
#include <poplar/Vertex.hpp>

using namespace poplar;

static float harmonic(unsigned turns) {
  float sum = 0;
  for (unsigned i = 1; i <= turns; ++i) sum += 1.0f / i;
  return sum;
}

struct Series : Vertex {
  Input<unsigned> turns;
  Output<float> out;
  void compute() { *out = harmonic(turns); }
};

// Only the first worker has anything to do, and the others' turns are lost.
struct SeriesOnOneWorker : MultiVertex {
  Input<unsigned> turns;
  Output<float> out;
  void compute(unsigned worker) {
    if (worker == 0) *out = harmonic(turns);
  }
};

struct ReadsCounter : Vertex {
  Input<unsigned> turns;
  Output<float> out;
  void compute() { *out = __builtin_ipu_get_scount_l(); }
};

template <unsigned bytes> struct Scratch : Vertex {
  Input<unsigned> turns;
  Output<float> out;
  void compute() {
    volatile float scratch[bytes / 4];
    for (unsigned i = 0; i < turns; ++i) scratch[i] = i;
    *out = scratch[turns - 1];
  }
};

template struct Scratch<4000>;
template struct Scratch<200000>;
