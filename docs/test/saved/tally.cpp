#include <poplar/Vertex.hpp>
// This name keeps the folders of the machine that saves an executable out of the file.
#line 4 "/tally.cpp"

using namespace poplar;

static int calls = 100;

struct Tally : Vertex {
  Input<Vector<float>> in;
  Output<float> out;
  const unsigned index;
  void compute() { *out = in[index] + ++calls; }
};
