#include <poplar/Vertex.hpp>

using namespace poplar;

class Copy : public Vertex {
public:
  Input<Vector<float>> a;
  Output<Vector<float>> c;

  void compute() {
    for (unsigned i = 0; i < a.size(); ++i) c[i] = a[i];
  }
};

class Mul : public Vertex {
public:
  Input<Vector<float>> c;
  Input<float> alpha;
  Output<Vector<float>> b;

  void compute() {
    for (unsigned i = 0; i < c.size(); ++i) b[i] = *alpha * c[i];
  }
};

class Add : public Vertex {
public:
  Input<Vector<float>> a, b;
  Output<Vector<float>> c;

  void compute() {
    for (unsigned i = 0; i < a.size(); ++i) c[i] = a[i] + b[i];
  }
};

class Triad : public Vertex {
public:
  Input<Vector<float>> b, c;
  Input<float> alpha;
  Output<Vector<float>> a;

  void compute() {
    for (unsigned i = 0; i < b.size(); ++i) a[i] = b[i] + *alpha * c[i];
  }
};

class Dot : public Vertex {
public:
  Input<Vector<float>> a, b;
  Output<float> sum;

  void compute() {
    *sum = 0;
    for (unsigned i = 0; i < a.size(); ++i) *sum = *sum + a[i] * b[i];
  }
};

class Sum : public Vertex {
public:
  Input<Vector<float>> parts;
  Output<float> sum;

  void compute() {
    *sum = 0;
    for (unsigned i = 0; i < parts.size(); ++i) *sum = *sum + parts[i];
  }
};
