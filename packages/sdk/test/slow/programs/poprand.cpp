// Random numbers.
#include "approximate.hpp"

#include <poprand/RandomGen.hpp>
#include <poprand/codelets.hpp>

#include <numeric>

using namespace poplar;
using namespace poprand;

const std::size_t count = 2000;

struct Seeded : Approximate {
  const Tensor seed = variable<unsigned>(UNSIGNED_INT, {2}, {12, 34});
  const Tensor ones = floats({count}, Floats(count, 1));

  std::vector<Floats> draw(const std::vector<Tensor> &samples) {
    const Floats all = read<float>(concat(samples));
    std::vector<Floats> rows;
    for (auto row = all.begin(); row != all.end(); row += count)
      rows.emplace_back(row, row + count);
    return rows;
  }
};

/// Whether a sample lies within bounds, and has about the mean.
bool fits(const Floats &sample, float least, float most, double mean, double slack) {
  const auto ends = std::minmax_element(sample.begin(), sample.end());
  return *ends.first >= least && *ends.second <= most && *ends.first < *ends.second &&
         std::abs(std::accumulate(sample.begin(), sample.end(), 0.0) / count - mean) < slack;
}

TEST(distributions) {
  Seeded t;
  addCodelets(t.graph);
  const auto rows = t.draw({
      uniform(t.graph, &t.seed, 1, t.ones, FLOAT, 2, 6, t.prog),
      logUniform(t.graph, &t.seed, 2, t.ones, FLOAT, 1, 10, t.prog),
      logUniform(t.graph, &t.seed, 2, t.ones, FLOAT, 1, 10, t.prog, 2, "binary"),
      bernoulli(t.graph, &t.seed, 3, t.ones, FLOAT, 0.25, t.prog),
      normal(t.graph, &t.seed, 4, t.ones, FLOAT, 10, 0.5, t.prog),
      truncatedNormal(t.graph, &t.seed, 5, t.ones, FLOAT, 10, 0.5, 2, t.prog),
  });
  CHECK(fits(rows[0], 2, 6, 4, 0.1));
  CHECK(fits(rows[1], 1, 10, 9 / std::log(10), 0.25));
  CHECK(fits(rows[2], 1, 10, 9 / std::log(10), 0.25));
  CHECK(fits(rows[3], 0, 1, 0.25, 0.04));
  CHECK(fits(rows[4], 7, 13, 10, 0.05));
  CHECK(fits(rows[5], 9, 11, 10, 0.05));
}

TEST(seedsDecideTheNumbers) {
  Seeded t;
  const auto sample = [&](const Tensor *seed, unsigned modifier) {
    return uniform(t.graph, seed, modifier, t.ones, FLOAT, 0, 1, t.prog);
  };
  std::vector<Tensor> samples = {sample(&t.seed, 1), sample(&t.seed, 1), sample(&t.seed, 2)};
  for (unsigned modifier : {7, 7, 8}) {
    setSeed(t.graph, t.seed, modifier, t.prog);
    samples.push_back(sample(nullptr, 0));
  }
  const auto rows = t.draw(samples);
  CHECK(rows[0] == rows[1] && rows[0] != rows[2]);
  CHECK(rows[3] == rows[4] && rows[3] != rows[5]);
}

TEST(dropouts) {
  Seeded t;
  const Tensor twos = t.floats({count}, Floats(count, 2)), pairs = twos.reshape({count / 2, 2});
  const auto rows = t.draw({
      dropout(t.graph, &t.seed, 1, twos, t.ones, 0.25, 3, t.prog),
      dropout(t.graph, &t.seed, 1, twos, t.ones, 0.25, 3, true, t.prog),
      shapedDropout(t.graph, &t.seed, 1, pairs, pairs.slice(0, 1, 1), 0.25, 3, t.prog).flatten(),
  });
  for (const Floats &row : rows)
    CHECK(fits(row, 0, 6, 1.5, 0.3));
  for (std::size_t i = 0; i < count; i += 2)
    CHECK_EQUAL(rows[2][i], rows[2][i + 1]);
}
