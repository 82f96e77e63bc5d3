// Steps of the heat equation. `in` has a halo of 1 on every side, and `out` has none.
#include <ipudef.h>
#include <poplar/Vertex.hpp>

using namespace poplar;

using InputRows = Vector<Input<Vector<float, VectorLayout::SPAN, 8>>>;
using OutputRows = Vector<Output<Vector<float>>>;

class Heat3d : public Vertex {
public:
  Heat3d();
  InputRows in;
  OutputRows out;
  const unsigned height, width, depth;
  const float alpha;

  void compute() {
    const float beta = 1 - 6 * alpha;
    const unsigned plane = width + 2;
    for (unsigned x = 1; x <= height; ++x)
      for (unsigned y = 1; y <= width; ++y)
        for (unsigned z = 1; z <= depth; ++z) {
          const unsigned row = x * plane + y;
          out[(x - 1) * width + y - 1][z - 1] =
              beta * in[row][z] + alpha * (in[row - plane][z] + in[row + plane][z] + in[row - 1][z] +
                                           in[row + 1][z] + in[row][z - 1] + in[row][z + 1]);
        }
  }
};

class Heat3dFloat2 : public Vertex {
  const float2 *pairs(unsigned row) const { return reinterpret_cast<const float2 *>(&in[row][0]); }

public:
  Heat3dFloat2();
  InputRows in;
  OutputRows out;
  const unsigned height, width, depth;
  const float alpha;

  void compute() {
    const float beta = 1 - 6 * alpha;
    const unsigned plane = width + 2;
    // The halo makes a row's first element the second of a pair.
    for (unsigned x = 1; x <= height; ++x)
      for (unsigned y = 1; y <= width; ++y) {
        const unsigned row = x * plane + y;
        const auto single = [&](unsigned z) {
          out[(x - 1) * width + y - 1][z - 1] =
              beta * in[row][z] + alpha * (in[row - plane][z] + in[row + plane][z] + in[row - 1][z] +
                                           in[row + 1][z] + in[row][z - 1] + in[row][z + 1]);
        };
        single(1);
        if (depth % 2 == 0) single(depth);
      }

    for (unsigned x = 1; x <= height; ++x)
      for (unsigned y = 1; y <= width; ++y) {
        const unsigned row = x * plane + y;
        const float2 *__restrict middle = pairs(row);
        const float2 *__restrict above = pairs(row - plane), *__restrict below = pairs(row + plane);
        const float2 *__restrict left = pairs(row - 1), *__restrict right = pairs(row + 1);
        float *to = &out[(x - 1) * width + y - 1][0];
        for (unsigned z = 1; z < (depth + 1) / 2; ++z) {
          float2 along;
          along[0] = middle[z - 1][1] + middle[z][1];
          along[1] = middle[z][0] + middle[z + 1][0];
          const float2 next = beta * middle[z] + alpha * (along + above[z] + below[z] + left[z] + right[z]);
          to[2 * z - 1] = next[0];
          to[2 * z] = next[1];
        }
      }
  }
};

class Heat2dFloat2 : public Vertex {
  const float2 *pairs(int row) const { return reinterpret_cast<const float2 *>(&in[row][0]); }

public:
  Heat2dFloat2();
  InputRows in;
  OutputRows out;
  const int height, width;
  const float alpha;

  void compute() {
    const float beta = 1 - 4 * alpha;
    for (int x = 1; x <= height; ++x) {
      const auto single = [&](int y) {
        out[x - 1][y - 1] = beta * in[x][y] + alpha * (in[x - 1][y] + in[x + 1][y] + in[x][y - 1] + in[x][y + 1]);
      };
      single(1);
      if (width % 2 == 0) single(width);
    }

    for (int x = 1; x <= height; ++x) {
      const float2 *__restrict middle = pairs(x);
      const float2 *__restrict above = pairs(x - 1), *__restrict below = pairs(x + 1);
      for (int y = 1; y < (width + 1) / 2; ++y) {
        float2 along;
        along[0] = middle[y - 1][1] + middle[y][1];
        along[1] = middle[y][0] + middle[y + 1][0];
        const float2 next = beta * middle[y] + alpha * (along + above[y] + below[y]);
        out[x - 1][2 * y - 1] = next[0];
        out[x - 1][2 * y] = next[1];
      }
    }
  }
};
