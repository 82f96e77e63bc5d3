// Each vertex has a bug if `bug` is 1, on the line that is marked with its name, and none if it is 0.
#include <algorithm>
#include <cstring>
#include <math.h>
#include <poplar/Vertex.hpp>
#include <print.h>

using namespace poplar;

template <typename T, typename Base = Vertex> struct Planted : Base {
  Input<Vector<T, VectorLayout::SPAN, 8>> in;
  Output<Vector<T, VectorLayout::SPAN, 8>> out;
  const unsigned bug;
};

struct PastTheEnd : Planted<float> {
  void compute() {
    printf("%f\n", sinf(1));
    out[0] = in[in.size() - 1 + bug]; // PastTheEnd
  }
};

struct IntoTheNextEdge : Planted<float> {
  void compute() {
    out[0] = 1;
    const float *end = &in[in.size()];
    out[1] = end[int(bug) - 1]; // IntoTheNextEdge
  }
};

struct InALibrary : Planted<float> {
  void compute() {
    std::fill_n(out.begin(), out.size() + bug, 1.0f); // InALibrary
  }
};

struct LongCopy : Planted<float> {
  void compute() {
    std::memcpy(&out[bug], &in[0], in.size() * sizeof(float)); // LongCopy
  }
};

struct Null : Planted<float> {
  void compute() {
    float *target = bug ? nullptr : &out[0];
    *target = 1; // Null
  }
};

struct CastAwayConst : Planted<float> {
  void compute() {
    std::memset(const_cast<float *>(bug ? &in[0] : &out[0]), 0, 8); // CastAwayConst
  }
};

struct OddVector : Planted<float> {
  void compute() {
    out[0] = (*reinterpret_cast<const float2 *>(&in[2 - bug]))[0]; // OddVector
  }
};

struct OneLane : Planted<float> {
  void compute() {
    out[0] = 0;
    compute(reinterpret_cast<float2 *>(&out[0]));
  }

  void compute(float2 *pairs) {
    pairs[0][bug] += in[0]; // OneLane
  }
};

struct Accumulate : Planted<float> {
  void compute() {
    if (!bug) out[0] = 0;
    out[0] += in[0]; // Accumulate
  }
};

struct Punned : Planted<float> {
  void compute() {
    unsigned bits;
    std::memcpy(&bits, bug ? &out[1] : &in[1], sizeof bits); // Punned
    out[0] = bits;
  }
};

struct SharedWord : Planted<half, MultiVertex> {
  void compute(unsigned worker) {
    out[worker * (2 - bug)] = in[worker]; // SharedWord
  }
};

struct SameElement : Planted<float, MultiVertex> {
  void compute(unsigned worker) {
    out[bug ? 0 : worker] = 1; // SameElement
  }
};

struct MissingRow : Vertex {
  Input<VectorList<float>> in;
  Output<Vector<float>> out;
  const unsigned bug;

  void compute() {
    out[0] = in[in.size() - 1 + bug][0]; // MissingRow
  }
};

// Not a bug: each tile has its own.
static unsigned runs = unsigned(sqrtf(100));

struct CountRuns : Vertex {
  Output<unsigned> out;

  void compute() { out = ++runs; }
};
