#include <ipudef.h>
#include <poplar/Vertex.hpp>

using namespace poplar;

// A 3 x 3 blur of a block of pixels with four channels of T, which are read and written as Lanes.
template <typename T, typename Lanes, unsigned columnsATurn> class Blur : public Vertex {
  using Pixels = Vector<T, VectorLayout::ONE_PTR, 8>;
  static constexpr unsigned parts = 4 * sizeof(T) / sizeof(Lanes);
  using Pixel = Lanes[parts];

  static const Pixel *pixels(const Input<Pixels> &field) { return reinterpret_cast<const Pixel *>(&field[0]); }

  __attribute__((always_inline)) static void blur(Pixel &to, const Pixel &nw, const Pixel &n, const Pixel &ne,
                                                  const Pixel &w, const Pixel &centre, const Pixel &e,
                                                  const Pixel &sw, const Pixel &s, const Pixel &se) {
#pragma unroll
    for (unsigned i = 0; i < parts; ++i)
      to[i] = (nw[i] + ne[i] + sw[i] + se[i]) * T(0.0625f) + centre[i] * T(0.25f) +
              (e[i] + w[i] + s[i] + n[i]) * T(0.125f);
  }

public:
  Input<Pixels> in, north, south, west, east, northWest, northEast, southWest, southEast;
  Output<Pixels> out;
  unsigned width, height;

  // A block has at least two rows and two columns.
  void compute() {
    const Pixel *p = pixels(in), *n = pixels(north), *s = pixels(south), *w = pixels(west), *e = pixels(east);
    Pixel *to = reinterpret_cast<Pixel *>(&out[0]);
    const unsigned right = width - 1, bottom = height - 1;

    blur(to[0], *pixels(northWest), n[0], n[1], w[0], p[0], p[1], w[1], p[width], p[width + 1]);
#pragma unroll columnsATurn
    for (unsigned x = 1; x < right; ++x)
      blur(to[x], n[x - 1], n[x], n[x + 1], p[x - 1], p[x], p[x + 1], p[width + x - 1], p[width + x],
           p[width + x + 1]);
    blur(to[right], n[right - 1], n[right], *pixels(northEast), p[right - 1], p[right], e[0],
         p[width + right - 1], p[width + right], e[1]);

    for (unsigned y = 1; y < bottom; ++y) {
      const unsigned i = y * width;
      blur(to[i], w[y - 1], p[i - width], p[i - width + 1], w[y], p[i], p[i + 1], w[y + 1], p[i + width],
           p[i + width + 1]);
    }
    for (unsigned y = 1; y < bottom; ++y) {
#pragma unroll columnsATurn
      for (unsigned x = 1; x < right; ++x) {
        const unsigned i = y * width + x;
        blur(to[i], p[i - width - 1], p[i - width], p[i - width + 1], p[i - 1], p[i], p[i + 1], p[i + width - 1],
             p[i + width], p[i + width + 1]);
      }
    }
    for (unsigned y = 1; y < bottom; ++y) {
      const unsigned i = y * width + right;
      blur(to[i], p[i - width - 1], p[i - width], e[y - 1], p[i - 1], p[i], e[y], p[i + width - 1], p[i + width],
           e[y + 1]);
    }

    const unsigned first = bottom * width, last = first + right;
    blur(to[first], w[bottom - 1], p[first - width], p[first - width + 1], w[bottom], p[first], p[first + 1],
         *pixels(southWest), s[0], s[1]);
#pragma unroll columnsATurn
    for (unsigned x = 1; x < right; ++x) {
      const unsigned i = first + x;
      blur(to[i], p[i - width - 1], p[i - width], p[i - width + 1], p[i - 1], p[i], p[i + 1], s[x - 1], s[x],
           s[x + 1]);
    }
    blur(to[last], p[last - width - 1], p[last - width], e[bottom - 1], p[last - 1], p[last], e[bottom],
         s[right - 1], s[right], *pixels(southEast));
  }
};

class BlurFloat : public Blur<float, float, 2> {};
class BlurFloat2 : public Blur<float, float2, 1> {};
class BlurHalf4 : public Blur<half, half4, 1> {};
