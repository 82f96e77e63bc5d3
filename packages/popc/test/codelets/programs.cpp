// The vertices of three classic programs: a first vertex, a stencil, and STREAM.
#include <ipudef.h>
#include <poplar/Vertex.hpp>

using namespace poplar;

class SumVertex : public Vertex {
public:
  Input<Vector<float>> in;
  Output<float> out;

  bool compute() {
    *out = 0;
    for (const auto &value : in) *out += value;
    return true;
  }
};

template <typename T> class Fill : public Vertex {
public:
  Output<Vector<T>> out;
  T value;

  auto compute() -> bool {
    for (T &element : out) element = value;
    return true;
  }
};
template class Fill<float>;

template <typename T> class Stencil : public Vertex {
public:
  Input<VectorList<T, VectorListLayout::COMPACT_DELTAN, 4, false>> in;
  Output<VectorList<T, VectorListLayout::COMPACT_DELTAN, 4, false>> out;

  bool compute() {
    if (in.size() != out.size() + 2) return false;
    for (unsigned y = 0; y < out.size(); ++y) {
      for (unsigned x = 0; x < out[y].size(); ++x) {
        T sum = 0;
        for (unsigned i = 0; i < 9; ++i) sum += in[y + i / 3][x + i % 3];
        out[y][x] = sum / 9;
      }
    }
    return true;
  }
};
template class Stencil<float>;

namespace stream {

template <typename T> using Aligned = Vector<T, VectorLayout::ONE_PTR, 8>;
enum class Op { Copy, Multiply, Add, Triad };

template <Op op, typename T, typename V> class Kernel : public Vertex {
  Input<Aligned<T>> x, y;
  Output<Aligned<T>> out;
  const unsigned size;
  const T alpha;

public:
  Kernel();

  void compute() {
    const V *__restrict a = reinterpret_cast<const V *>(&x[0]);
    const V *__restrict b = reinterpret_cast<const V *>(&y[0]);
    V *__restrict c = reinterpret_cast<V *>(&out[0]);
    for (unsigned i = 0; i < size * sizeof(T) / sizeof(V); ++i) {
      if (op == Op::Copy) c[i] = a[i];
      if (op == Op::Multiply) c[i] = alpha * a[i];
      if (op == Op::Add) c[i] = a[i] + b[i];
      if (op == Op::Triad) c[i] = a[i] + alpha * b[i];
    }
  }
};

#define KERNELS(T, V)                        \
  template class Kernel<Op::Copy, T, V>;     \
  template class Kernel<Op::Multiply, T, V>; \
  template class Kernel<Op::Add, T, V>;      \
  template class Kernel<Op::Triad, T, V>;
KERNELS(float, float)
KERNELS(float, float2)
KERNELS(half, half)
KERNELS(half, half4)

template <typename T> struct Dot : Vertex {
  Input<Vector<T>> x, y;
  Output<float> sum;

  void compute() {
    sum = 0;
    for (unsigned i = 0; i < x.size(); ++i) sum += float(x[i]) * y[i];
  }
};
template struct Dot<float>;
template struct Dot<half>;

} // namespace stream
