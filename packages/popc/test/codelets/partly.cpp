// Assembly, and accesses of rare kinds. A comment names each line that a test expects in a message.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <poplar/Vertex.hpp>

using namespace poplar;

struct Base : Vertex {
  InOut<Vector<int>> data;
};

struct Direct : Base {
  void compute() {
    asm volatile("sync 0"); // direct
  }
};

__attribute__((noinline)) static int inner(int x) {
  asm("popc %0, %0" : "+r"(x)); // nested
  return x;
}

struct ThroughCalls : Base {
  void compute() { std::transform(data.begin(), data.end(), data.begin(), inner); }
};

template <bool usesAssembly> struct Maybe : Base {
  void compute() {
    if (usesAssembly) asm volatile("nop"); // maybe
    ++data[0];
  }
};
template struct Maybe<false>;
template struct Maybe<true>;

__attribute__((naked)) int naked(int) {
  asm volatile("br $m10"); // naked
}

struct Naked : Base {
  void compute() {
    register int word asm("m0") = data[0];
    data[0] = naked(word);
  }
};

extern "C" const int table[];

struct Table : Base {
  void compute() { data[0] = table[data[1]]; }
};

struct External : Base {
  static const bool isExternalCodelet = true;
  bool compute();
};

struct Library : Base {
  void compute() {
    const auto compare = [](const void *, const void *) { return 0; };
    qsort(data.data(), data.size(), sizeof(int), compare); // library
  }
};

struct Atomic : Base {
  void compute() {
    __atomic_fetch_add(&data[3], 1, __ATOMIC_SEQ_CST);
    __atomic_fetch_add(&data[4], 1, __ATOMIC_SEQ_CST); // atomic
  }
};

struct Five {
  int values[5];
};

__attribute__((noinline)) static int last(Five five) { return five.values[4]; }

struct ByValue : Base {
  void compute() {
    data[0] = last(*reinterpret_cast<Five *>(data.data())); // by value
  }
};

struct Sorts : Base {
  void compute() {
    std::sort(data.begin(), data.end() + 1); // sort
  }
};

struct Compares : Base {
  void compute() {
    data[0] = std::memcmp(&data[0], &data[0], 20); // compare
  }
};

struct SecondResult : Base {
  void compute() {
    data[0] = std::frexp(float(data[1]), data.end()); // second result
  }
};
