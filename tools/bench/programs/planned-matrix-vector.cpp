// docs/examples/planned-matrix-vector.ts in C++, with its default sizes. The file holds its own codelets.
#ifdef __POPC__

#include <poplar/Vertex.hpp>

using namespace poplar;

struct DotProduct : Vertex {
  Input<Vector<float>> a, b;
  Output<float> out;

  void compute() {
    float sum = 0;
    for (unsigned i = 0; i < a.size(); ++i)
      sum += a[i] * b[i];
    *out = sum;
  }
};

struct Reduce : Vertex {
  Input<Vector<float>> in;
  Output<float> out;

  void compute() {
    float sum = 0;
    for (float value : in)
      sum += value;
    *out = sum;
  }
};

#else

#include <poplar/Engine.hpp>

using namespace poplar;
using namespace poplar::program;
using std::size_t;

constexpr size_t rows = 10000, columns = 1000;

size_t ceilDiv(size_t a, size_t b) { return (a + b - 1) / b; }
size_t vertexCycles(size_t length) { return 5 + ceilDiv(length, 2); }

size_t estimate(const Target &target, size_t split) {
  const size_t tiles = target.getNumTiles(), workers = target.getNumWorkerContexts();
  const size_t length = ceilDiv(columns, split), rowsPerTile = ceilDiv(rows, tiles);
  const auto exchange = [&](size_t floats) { return ceilDiv(floats * 4, target.getExchangeBytesPerCycle()); };
  const auto compute = [&](size_t vertices, size_t each) {
    return ceilDiv(vertices, workers) * workers * vertexCycles(each);
  };
  const size_t multiply = exchange(length) + compute(ceilDiv(rows * split, tiles), length);
  return split == 1 ? multiply : multiply + exchange(rowsPerTile * split) + compute(rowsPerTile, split);
}

int main() {
  IPUModel model;
  model.minIPUSyncDelay = 0;
  model.relativeSyncDelay = IPUModel::RelativeSyncDelayType::NO_DELAY;
  Graph graph(model.createDevice());
  graph.addCodelets(__FILE__);
  const size_t tiles = graph.getTarget().getNumTiles();

  std::vector<size_t> costs;
  for (size_t split = 1; split < columns; ++split)
    costs.push_back(estimate(graph.getTarget(), split));
  const size_t split = std::min_element(costs.begin(), costs.end()) - costs.begin() + 1;
  std::cout << "split " << split << ", cost " << costs[split - 1] << "\n";

  const Tensor matrix = graph.addVariable(FLOAT, {rows, columns}, "matrix");
  const Tensor x = graph.addVariable(FLOAT, {columns}, "x");
  const Tensor y = graph.addVariable(FLOAT, {rows}, "y");
  const Tensor partials = graph.addVariable(FLOAT, {rows, split}, "partials");
  for (size_t column = 0; column < columns; ++column)
    graph.setTileMapping(x[column], column * tiles / columns);

  const ComputeSet multiply = graph.addComputeSet("multiply");
  for (size_t i = 0; i < split; ++i) {
    const size_t begin = i * columns / split, end = (i + 1) * columns / split;
    for (size_t row = 0; row < rows; ++row) {
      const size_t tile = (i * rows + row) * tiles / (split * rows);
      const Tensor a = matrix[row].slice(begin, end), out = partials[row][i];
      const VertexRef vertex =
          graph.addVertex(multiply, "DotProduct", {{"a", a}, {"b", x.slice(begin, end)}, {"out", out}});
      graph.setTileMapping(a, tile);
      graph.setTileMapping(out, tile);
      graph.setTileMapping(vertex, tile);
      graph.setPerfEstimate(vertex, vertexCycles(end - begin));
    }
  }

  const ComputeSet reduce = graph.addComputeSet("reduce");
  for (size_t row = 0; row < rows; ++row) {
    const size_t tile = row * tiles / rows;
    const VertexRef vertex = graph.addVertex(reduce, "Reduce", {{"in", partials[row]}, {"out", y[row]}});
    graph.setTileMapping(y[row], tile);
    graph.setTileMapping(vertex, tile);
    graph.setPerfEstimate(vertex, vertexCycles(split));
  }

  const Sequence prog{Copy(graph.addHostToDeviceFIFO("x", FLOAT, columns), x),
                      Copy(graph.addHostToDeviceFIFO("matrix", FLOAT, rows * columns), matrix),
                      Execute(multiply), Execute(reduce),
                      Copy(y, graph.addDeviceToHostFIFO("y", FLOAT, rows))};

  std::vector<float> hostX(columns), hostMatrix(rows * columns), result(rows);
  std::iota(hostX.begin(), hostX.end(), 0);
  for (size_t row = 0; row < rows; ++row)
    for (size_t column = 0; column < columns; ++column)
      hostMatrix[row * columns + column] = row * column;
  Engine engine(graph, prog);
  engine.connectStream("x", hostX.data());
  engine.connectStream("matrix", hostMatrix.data());
  engine.connectStream("y", result.data());
  engine.run();

  const double sumOfSquares = (columns - 1) * columns * (2 * columns - 1) / 6.0;
  double error = 0;
  for (size_t row = 0; row < rows; ++row)
    error = std::max(error, std::fabs(result[row] - sumOfSquares * row) / std::max(sumOfSquares * row, 1.0));
  const ProfileValue profile = engine.getProfile();
  std::cout << "a relative error of at most " << error << "\n"
            << profile["vertices"].asUint() << " vertices, " << profile["cycles"]["compute"].asUint()
            << " compute cycles (estimated)\n";
  return error < 1e-5 ? EXIT_SUCCESS : EXIT_FAILURE;
}

#endif
