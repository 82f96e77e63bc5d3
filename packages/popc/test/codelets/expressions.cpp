// Evaluates the expressions that builtins.test.ts lists, draws random numbers, and reads registers.
#include <ipu_intrinsics>
#include <poplar/IeeeHalf.hpp>
#include <poplar/Vertex.hpp>

using namespace poplar;

static_assert(__IPU_ARCH_VERSION__ == 2 && CTXT_WORKERS == MultiVertex::numWorkers());

struct Evaluate : Vertex {
  Input<float> in;
  Output<Vector<float>> numbers;
  Output<Vector<unsigned>> words;

  void compute() {
    const half2 h2 = {3, -0.25};
    const half4 h4 = {1, -2, 0.5, 8};
    const float2 f2 = {1.5, -4};
    const unsigned a = 0x33221100, b = 0x77665544;

    auto lanes = [next = numbers.data()](auto value) mutable {
      if constexpr (__is_arithmetic(decltype(value))) *next++ = value;
      else
        for (unsigned i = 0; i < sizeof value / sizeof value[0]; ++i) *next++ = value[i];
    };
    auto word = [next = words.data()](auto value) mutable { *next++ = __builtin_bit_cast(unsigned, value); };
#include <expressions.inc>
  }
};

struct Draw : Vertex {
  Output<Vector<float>> normal, uniform, masked;

  void compute() {
    const float oneInFour = __builtin_bit_cast(float, 65536 / 4);
    for (unsigned i = 0; i < normal.size(); ++i) {
      normal[i] = i % 4 < 2 ? ipu::f32v2grand()[i % 2] : ipu::f16v2grand()[i % 2];
      uniform[i] = i % 2 ? ipu::urand_f32() : ipu::urand_f16();
      masked[i] = i % 8 < 4 ? ipu::rmask(half4{1, 1, 1, 1}, oneInFour)[i % 4] : ipu::rmask(float2{1, 1}, oneInFour)[i % 2];
    }
  }
};

struct Identify : MultiVertex {
  Output<Vector<unsigned>> out;

  void compute(unsigned worker) {
    out[worker] = 10 * __builtin_ipu_get_worker_id() + (__builtin_ipu_get(CSR_W_WSR__INDEX) & CSR_W_WSR__CTXTID_M1__MASK);
  }
};

struct Control : Vertex {
  Output<unsigned> out;

  void compute() { out = __builtin_ipu_get(CSR_S_FP_ICTL__INDEX); }
};
