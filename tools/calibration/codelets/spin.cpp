#include <poplar/Vertex.hpp>

class Spin : public poplar::SupervisorVertex {
public:
  void compute() {
    for (volatile int i = 0; i < 100; i = i + 1) {
    }
  }
};
