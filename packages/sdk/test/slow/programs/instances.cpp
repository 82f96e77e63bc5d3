// An instance of poprun. With an argument, instance 1 ends early in the way that the argument names.
#include <gcl/Collectives.hpp>
#include <popdist/collectives.hpp>
#include <popdist/popdist_poplar.hpp>

#include <csignal>
#include <thread>

using namespace poplar;

void print(const char *title, const std::vector<unsigned> &values) {
  std::cout << title;
  for (unsigned value : values)
    std::cout << ' ' << value;
  std::cout << std::endl;
}

int main(int count, char **arguments) {
  popdist::registerDefaultBackend();
  popdist::initializeBackend();
  const unsigned instance = popdist::getInstanceIndex();
  const std::string ending = count > 1 ? arguments[1] : "";
  if (instance == 1 && ending == "crash")
    std::raise(SIGKILL);
  if (instance == 1 && !ending.empty())
    return std::stoi(ending);
  // A failure must not wait for the others to reach a collective.
  if (ending == "3")
    std::this_thread::sleep_for(std::chrono::minutes(2));

  Graph graph = popdist::createGraph(TargetType::IPU);
  const Tensor index = graph.addReplicationIndexConstant();
  graph.setTileMapping(index, 0);
  program::Sequence prog;
  graph.createHostRead("sums", gcl::allReduceCrossReplica(graph, index, gcl::CollectiveOperator::ADD, prog,
                                                          {gcl::CommGroupType::ORTHOGONAL, 2}));
  Engine engine(graph, prog);
  engine.load(popdist::getDevice(TargetType::IPU));
  popdist::run(engine);
  std::vector<unsigned> sums(popdist::getNumLocalReplicas());
  engine.readTensor("sums", sums);
  print("sums", sums);

  std::vector<unsigned> own{instance + 5}, all(popdist::getNumInstances());
  popdist::collectives::allGather(own.data(), all.data(), 1, UNSIGNED_INT);
  all[0] += instance;
  popdist::collectives::allReduceSum(all.data(), all.size(), UNSIGNED_INT);
  popdist::collectives::broadcast(own.data(), 1, UNSIGNED_INT, 1);
  popdist::registerCommunicator({0}, "first");
  popdist::collectives::allReduceSum(own.data(), 1, UNSIGNED_INT, "first");
  print("host", {all[0], all[1], own[0]});
}
