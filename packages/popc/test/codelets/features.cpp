// One vertex for each thing that the headers and the runtime offer.
#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <cstring>
#include <ipu_intrinsics>
#include <poplar/HalfFloat.hpp>
#include <poplar/Vertex.hpp>
#include <print.h>

using namespace poplar;

#ifdef __IPU__
#error "The IPU's own code is not for the emulator."
#endif

extern "C" void scale(float *values, unsigned count, float by);

struct Unary : Vertex {
  Input<Vector<float>> in;
  Output<Vector<float>> out;
};

namespace outer::inner {

enum class Mode : unsigned char { off, on };

template <typename T, unsigned N, bool Flag = false> class [[poplar::constraint("elem(*a) != elem(*b)", "region(*a) != region(**c)")]] Every : public SupervisorVertex {
  Input<Vector<T, VectorLayout::SCALED_PTR128>> a;
  InOut<Vector<T, VectorLayout::SPAN, 32>> b;
  Vector<Input<Vector<short>>> c;
  Vector<Output<bool>> d;
  Input<long long> e;
  Vector<unsigned> f;
  const Mode g;
  std::size_t h;
  static constexpr int notAField = N;
  Every();

  __attribute__((target("supervisor"))) void compute() {
    b[0] += a[0] + c[1][2] + f[1] + e + h++;
    d[0] = g == Mode::on;
    d[1] = Flag;
  }
};
template class Every<int, 4>;

} // namespace outer::inner

struct Library : Unary {
  void compute() {
    static const std::array<const char *, 2> words = {"zero", "one"};
    std::copy(in.begin(), in.end(), out.begin());
    std::sort(out.begin(), out.begin() + 3);
    scale(out.data(), 3, 2);
    out[3] = std::strlen(words.at(unsigned(in[1])));
    out[4] = std::exp(in[1]);
    out[5] = modff(in[0], &out[6]);
  }
};

struct Halves : Vertex {
  Input<half> big;
  Input<Vector<half, VectorLayout::ONE_PTR, 8>> in;
  Output<Vector<half, VectorLayout::ONE_PTR, 8>> out;

  void compute() {
    const half4 *from = reinterpret_cast<const half4 *>(in.data());
    half4 *to = reinterpret_cast<half4 *>(out.data());
    ipu::store_postinc(&to, ipu::sqrt(ipu::load_postinc(&from, 1)) * half4{1, 1, 1, -1}, 1);
    (*to)[0] = big + 1 + 1;
    (*to)[1] = big * big;
    out[6] = std::sqrt(in[0]) + std::numeric_limits<half>::epsilon();
    out[7] = std::fmax(-big, 1.0f / 3);
    out[7] *= big;
  }
};

struct Round : Vertex {
  Input<Vector<float>> in;
  Output<Vector<half>> out;

  void compute() { std::copy(in.begin(), in.end(), out.begin()); }
};

struct Workers : MultiVertex {
  Output<Vector<unsigned>> out;

  bool compute(unsigned worker) {
    for (unsigned i = worker; i < out.size(); i += numWorkers()) out[i] = __builtin_ipu_get_tile_id() * 10 + worker;
    return true;
  }
};

struct Clock : Vertex {
  Output<Vector<unsigned>> out;

  void compute() {
    for (unsigned &time : out) time = __builtin_ipu_get_scount_l();
  }
};

struct Talk : Unary {
  void compute() {
    printf("%g", in[0]);
    puts(" is first");
    assert(in[0] >= 0);
    for (unsigned i = 0; i < in.size(); ++i) out[i] = in[i];
  }
};
