// Pairs of vertices that share their source, and differ only in what of it runs.
#include <cmath>
#include <poplar/Vertex.hpp>

using namespace poplar;

struct Base : Vertex {
  InOut<Vector<unsigned>> data;
  unsigned n;
};

struct Sine : Base {
  void compute() {
    for (auto &x : data) {
      float y = x;
      if (x > n) y = std::sin(y);
      x = y;
    }
  }
};

struct Remainder : Base {
  void compute() {
    for (auto &x : data) x = x > n ? x % 1000 : x;
  }
};

struct Double : Base {
  void compute() {
    for (auto &x : data) x = x > n ? unsigned(x * 0.1 + 0.3) : x;
  }
};

static void divide(unsigned *data, unsigned size, unsigned by) {
  for (unsigned i = 0; i < size; ++i) data[i] /= by;
}

struct Divisor : Base {
  void compute() {
    if (n) divide(data.data(), data.size(), 8);
    else divide(data.data(), data.size(), data[0]);
  }
};

static void apply(unsigned *data, unsigned size, float (*f)(float)) {
  for (unsigned i = 0; i < size; ++i) data[i] = f(data[i]);
}

struct Callee : Base {
  void compute() {
    if (n) apply(data.data(), data.size(), [](float x) { return x + 1; });
    else apply(data.data(), data.size(), [](float x) { return std::cos(x); });
  }
};

__attribute__((const, noinline)) static unsigned triangle(unsigned n) {
  float sum = 0;
  while (n) sum += n--;
  return sum;
}

struct Pure : Base {
  void compute() {
    for (auto &x : data) x = triangle(n ? 1 : 100) + triangle(x % 2);
  }
};

struct Copies : Base {
  void compute() { __builtin_memmove(&data[0], &data[1], (n ? 1 : data.size() - 1) * sizeof(unsigned)); }
};
