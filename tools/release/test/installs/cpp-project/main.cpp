#include "steps.hpp"

#include <poplar/DeviceManager.hpp>
#include <poplar/Engine.hpp>
#include <poplin/MatMul.hpp>
#include <popnn/NonLinearity.hpp>
#include <popops/codelets.hpp>
#include <poprand/RandomGen.hpp>
#include <poputil/TileMapping.hpp>

#include <iostream>

using namespace poplar;

int main() {
  const Device device = DeviceManager::createDeviceManager().getDevices(TargetType::IPU, 1).at(0);
  Graph graph(device.getTarget());
  popops::addCodelets(graph);
  graph.addCodelets("codelets.gp");

  const Tensor x = graph.addVariable(FLOAT, {4}, "x");
  poputil::mapTensorLinearly(graph, x);
  const ComputeSet sums = graph.addComputeSet("sums");
  graph.setTileMapping(graph.addVertex(sums, "PrefixSums", {{"data", x}}), 7);
  program::Sequence prog{program::Copy(graph.addHostToDeviceFIFO("x", FLOAT, 4), x), program::Execute(sums)};

  const Tensor y = popnn::nonLinearity(graph, popnn::NonLinearityType::RELU, doubled(graph, x, prog), prog);
  const Tensor ones = poprand::bernoulli(graph, nullptr, 0, y, FLOAT, 1.0, prog);
  const Tensor total = poplin::matMul(graph, y.reshape({1, 4}), ones.reshape({4, 1}), prog, "total");
  const std::vector<std::pair<std::string, Tensor>> results = {
      {"prefix sums", x}, {"doubled", y}, {"total", total}};
  for (const auto &result : results)
    graph.createHostRead(result.first, result.second);

  Engine engine(graph, prog, {{"check", "true"}});
  float input[] = {1, 2, 3, 4};
  engine.connectStream("x", input);
  engine.loadAndRun(device);
  for (const auto &result : results) {
    std::vector<float> values(result.second.numElements());
    engine.readTensor(result.first, values.data(), values.data() + values.size());
    std::cout << result.first << ":";
    for (float value : values)
      std::cout << " " << value;
    std::cout << "\n";
  }
}
