#include <poplar/HalfFloat.hpp>
#include <poplar/IeeeHalf.hpp>
#include <poplar/VectorListTypes.hpp>
#include <poplar/Vertex.hpp>
#include <print.h>

using namespace poplar;

template <typename T> class Scale : public Vertex {
public:
  InOut<Vector<T>> data;
  Input<T> factor;
  Vector<T> offsets;
  bool isLoud;

  bool compute() {
    for (unsigned i = 0; i < data.size(); ++i)
      data[i] = data[i] * *factor + offsets[i];
    if (isLoud)
      printf("scaled %u\n", unsigned(data.size()));
    return true;
  }
};
template class Scale<float>;

class SumRows : public Vertex {
public:
  Vector<Input<Vector<int>>> rows;
  Output<int> sum;

  bool compute() {
    *sum = BIAS;
    for (unsigned row = 0; row < rows.size(); ++row)
      for (int value : rows[row])
        *sum += value;
    return true;
  }
};

class Overrun : public Vertex {
public:
  Output<Vector<int>> out;

  bool compute() {
    for (unsigned i = 0; i <= out.size(); ++i)
      out[i] = 1;
    return true;
  }
};
