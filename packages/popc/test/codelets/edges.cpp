// The ways that published codelets reach their edges.
#include <poplar/Vertex.hpp>

using namespace poplar;

static float total(const Vector<float> &values) {
  float sum = 0;
  for (float value : values) sum += value;
  return sum;
}

struct Indirect : Vertex {
  Input<Vector<float>> in;
  Input<VectorList<float>> rows;
  Output<Vector<float>> out;

  void compute() {
    float *plain = &in[0];
    (*out)[0] = plain[1] + in->size();
    out->data()[1] = total(in) + total(*in);
    out[2] = total(rows[1]) + rows->size();
    memcpy(&out[3], plain, sizeof(float));
  }
};

struct WriteInput : Vertex {
  Input<Vector<float>> in;

  void compute() { in->data()[1] = 0; }
};

using QuarterRows = Vector<Input<Vector<quarter>>>;

struct Widen : Vertex {
  const QuarterRows in;
  Output<Vector<float>> out;

  void compute() {
    float *next = out.data();
    for (const auto &row : in)
      for (quarter bits : row) *next++ = toFloat(bits, unpackMetadata(in.getMetadata()));
  }
};

template <class T> struct Narrow : Vertex {
  Output<Vector<T>> out, saturated;
  Input<Vector<float>> in;

  void compute() {
    for (unsigned i = 0; i < in.size(); ++i) {
      out[i] = toQuarter(in[i], unpackMetadata(out.getMetadata()));
      saturated[i] = toQuarter(in[i], unpackMetadata(saturated.getMetadata()), false);
    }
  }
};
template struct Narrow<quarter>;
