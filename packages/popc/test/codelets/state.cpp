// `spare` and `table` are given no value. `use` picks what the vertex does with them.
#include <cstring>
#include <math.h>
#include <poplar/Vertex.hpp>

using namespace poplar;

template <class Base> struct Fields : Base {
  const unsigned short use;
  bool flag;
  float spare = 3;
  Vector<float> table;
  Output<Vector<float>> out;
};

struct Unset : Fields<Vertex> {
  void compute() {
    const float one = 1;
    out[0] = flag;
    switch (use) {
    case 1: out[0] = spare; break; // scalar
    case 2: out[0] = table.size(); break; // length
    case 3: out[0] = table[0]; break; // element
    case 4: std::memcpy(&out[0], &spare, sizeof spare); break; // copy
    case 5: spare = 1; out[0] = spare; break;
    case 6: std::memcpy(&spare, &one, sizeof spare); out[0] = spare; break;
    case 7: std::memset(&spare, 0, sizeof spare); out[0] = spare + 1; break;
    case 8: modff(1.5f, &spare); out[0] = spare; break;
    case 9: if (flag) spare = 1; else out[0] = spare; flag = false; break;
    case 10: { const Unset all = *this; out[0] = all.flag; }
    }
  }
};

struct UnsetForWorkers : Fields<MultiVertex> {
  void compute(unsigned worker) { out[worker] = worker == use ? spare : 1; }
};

struct DropsTail : Vertex {
  Output<Vector<float>> out;

  void compute() {
    for (unsigned i = 0; i + 1 < out.size(); ++i) out[i] = 1;
  }
};
