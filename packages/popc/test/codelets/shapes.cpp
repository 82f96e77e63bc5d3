// Code that the optimiser reshapes: it inlines, rotates, unrolls, unswitches, merges and deletes.
#include <algorithm>
#include <cmath>

#define SHAPE(name) extern "C" void name(unsigned *ints, float *floats, unsigned n)

unsigned ints[4096];
float floats[4096];

static float clamped(float x, float limit) { return x > limit ? limit : x < -limit ? -limit : x; }

static float dot(const float *a, const float *b, unsigned n) {
  float sum = 0;
  for (unsigned i = 0; i < n; ++i) sum += a[i] * b[i];
  return sum;
}

SHAPE(stream) {
  for (unsigned i = 0; i < n; ++i) floats[i] = floats[i + n] * 2 + 1;
}

SHAPE(inlinedTwice) {
  for (unsigned i = 0; i < n / 8; ++i) floats[i] = dot(floats + i, floats + n, 3) + dot(floats + n, floats + i, n / 4);
}

SHAPE(unswitched) {
  const bool scales = ints[0] & 1, shifts = ints[1] & 1;
  for (unsigned i = 0; i < n; ++i) {
    float x = floats[i];
    if (scales) x = x / floats[i + n];
    if (shifts) x = clamped(x + 1, 3);
    floats[i + 2 * n] = x;
  }
}

SHAPE(branchy) {
  for (unsigned i = 0; i < n; ++i) {
    if (ints[i] % 4 == 0) continue;
    for (unsigned x = ints[i] % 64 + 1; x > 1; ++ints[i + n]) x = x & 1 ? 3 * x + 1 : x / 2;
    if (ints[i] > 990 && floats[i] > 0.9f) break;
  }
}

SHAPE(switched) {
  for (unsigned i = 0; i < n; ++i) switch (ints[i] % 8) {
      case 0: floats[i] = std::sqrt(std::fabs(floats[i])); break;
      case 1: floats[i] = floats[i] * 0.1; [[fallthrough]];
      case 2: ints[i + n] = ints[i] / (ints[i + 1] + 1); break;
      case 5: floats[i] = clamped(floats[i], 0.5f); break;
    }
}

SHAPE(unrolledByPragma) {
#pragma unroll 4
  for (unsigned i = 0; i < n; ++i) floats[i] += floats[i + n];
}

SHAPE(stencil) {
  for (unsigned y = 1; y < n / 32; ++y)
    for (unsigned x = 1; x < 31; ++x) {
      float sum = 0;
      for (int dy = -1; dy <= 1; ++dy)
        for (int dx = -1; dx <= 1; ++dx) sum += floats[(y + dy) * 32 + x + dx];
      floats[2048 + y * 32 + x] = std::max(sum, 0.0f);
    }
}

SHAPE(searched) {
  for (unsigned i = 0; i < n; ++i) ints[i + n] = std::lower_bound(ints, ints + n, ints[i] + i) - ints;
}

SHAPE(heapSorted) {
  std::make_heap(floats, floats + n);
  std::sort_heap(floats, floats + n);
}

static unsigned ways(unsigned n) { return n < 2 ? 1 : ways(n - 1) + ways(n - 2); }

SHAPE(recursive) { ints[0] = ways(n % 8 + 8); }
