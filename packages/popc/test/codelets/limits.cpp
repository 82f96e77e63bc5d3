// Vertices that run out of stack or time, or end themselves. A comment names each line that a test expects in a message.
#include <algorithm>
#include <cstdlib>
#include <poplar/Vertex.hpp>

using namespace poplar;

struct Sized : Vertex {
  unsigned n;
  InOut<Vector<unsigned>> data;
};

static unsigned deep(unsigned n, volatile unsigned *outer) { // deep
  volatile unsigned frame[256];
  frame[n % 256] = *outer;
  return n ? deep(n - 1, &frame[n % 256]) + frame[n % 256] : 0;
}

struct Deep : Sized {
  void compute() { data[0] = deep(n, &data[1]); }
};

__attribute__((noinline)) static unsigned shallowFrames(unsigned n) { return n ? shallowFrames(n - 1) / 2 + n : 0; }

struct ShallowFrames : Sized {
  void compute() { data[0] = shallowFrames(n); }
};

static unsigned (*next)(unsigned);

static unsigned throughPointer(unsigned n) { // pointer
  volatile unsigned frame[500];
  frame[n % 500] = n;
  return n ? next(n - 1) + frame[n % 500] : 0;
}

struct ThroughPointer : Sized {
  void compute() {
    next = data[1] ? throughPointer : shallowFrames;
    data[0] = next(n);
  }
};

static unsigned tail(unsigned n, unsigned sum) { return n ? tail(n - 1, sum * 3 + 1) : sum; }

struct Tail : Sized {
  void compute() { data[0] = tail(n, 0); }
};

struct VariableLength : Sized {
  void compute() {
    volatile unsigned array[n]; // array
    array[0] = 7;
    data[0] = array[0];
  }
};

struct AllocatesInALoop : Sized {
  void compute() {
    for (unsigned i = 0; i < n; ++i) *(volatile char *)__builtin_alloca(1000) = 1; // alloca
  }
};

template <unsigned depth> void nest(unsigned *out) { // nest
  volatile unsigned frame[200000];
  frame[out[1]] = depth;
  if constexpr (depth > 0) nest<depth - 1>(out);
  *out += frame[out[1]];
}

struct LargeFrames : Sized {
  void compute() { n ? nest<3>(&data[0]) : nest<1>(&data[0]); }
};

struct Endless : Sized {
  void compute() {
    float x = n;
    while (x < 2e7f) x += 1; // endless
    data[0] = x;
  }
};

struct Long : Sized {
  void compute() {
    for (unsigned i = 0; i < data.size(); ++i) data[i] = data[i] * n + 1; // long
  }
};

struct Strided : Sized {
  void compute() {
    for (unsigned i = 0; i < data.size(); i += n) ++((float *)data.data())[i]; // strided
  }
};

struct InAHeader : Sized {
  void compute() {
    std::sort(data.begin(), data.end()); // sort
  }
};

struct Straight : Sized {
  void compute() { data[0] /= n; } // straight
};

static unsigned fibonacci(unsigned n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); } // fibonacci

struct Branching : Sized {
  void compute() { data[0] = fibonacci(n); }
};

struct Exits : Sized {
  void compute() {
    if (n == 1) exit(-3); // exit
    if (n == 2) std::abort(); // abort
  }
};
