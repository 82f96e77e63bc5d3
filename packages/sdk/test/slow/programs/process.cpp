// The life of the program and its server. The argument picks what happens.
#include <poplar/Engine.hpp>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <future>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

using namespace poplar;
using namespace poplar::program;

int serverId() {
  const std::string self = std::to_string(getpid());
  int id = 0;
  // A signal to process 0 would reach the test runner's whole group.
  if (!(std::ifstream("/proc/" + self + "/task/" + self + "/children") >> id))
    std::abort();
  return id;
}

template <typename Action> void report(Action action) {
  try {
    action();
    std::cout << "no exception" << std::endl;
  } catch (const poplar_error &error) {
    std::cout << error.type << ": " << error.what() << std::endl;
  }
}

struct Late {
  ~Late() {
    if (engine)
      engine->run();
  }
  std::unique_ptr<Engine> engine;
} late;

int main(int, char **arguments) {
  const std::string scenario = arguments[1];
  std::FILE *const pipe = scenario == "pipe" ? popen("cat", "w") : nullptr;
  Graph graph(Target::createIPUTarget(1, 4, "ipu2"));
  const Tensor x = graph.addVariable(INT, {100}, VariableMappingMethod::LINEAR, "x");
  graph.setInitialValue(x, 7);
  const Copy fetch(graph.addHostToDeviceFIFO("in", INT, 100), x);

  if (scenario == "print") {
    std::cerr << "before\n";
    Engine(graph, PrintTensor("x", x[0])).run();
    std::cerr << "after\n";
  } else if (scenario == "late")
    late.engine.reset(new Engine(graph, PrintTensor("late", x[0])));
  else if (scenario == "folder") {
    if (chdir(arguments[2]) != 0)
      return 2;
    Engine(graph, fetch);
  } else if (scenario == "batch")
    report([&] {
      for (unsigned i = 0; i <= 100; ++i)
        x[i];
    });
  else if (scenario == "uncaught")
    x.reshape({7});
  else if (scenario == "server-dies") {
    Engine engine(graph, fetch);
    engine.connectStreamToCallback("in", [](void *) { kill(serverId(), SIGKILL); });
    report([&] { engine.run(); });
    report([&] { x.getDebugStr(); });
  } else if (scenario == "bad-buffer") {
    Engine engine(graph, fetch);
    engine.connectStream("in", reinterpret_cast<void *>(8));
    report([&] { engine.run(); });
  } else if (scenario == "endless") {
    Engine engine(graph, Sequence{fetch, Loop(Sync(SyncType::INTERNAL))});
    engine.connectStreamToCallback("in", [](void *) { std::cout << serverId() << std::endl; });
    engine.run();
  } else if (scenario == "exit-in-callback") {
    Engine engine(graph, fetch);
    engine.connectStreamToCallback("in", [](void *) { std::exit(5); });
    engine.run();
  } else if (scenario == "exit-in-handler") {
    static Engine engine(graph, Loop(Sync(SyncType::INTERNAL)));
    std::signal(SIGALRM, [](int) { std::exit(6); }); // NOLINT(bugprone-signal-handler): as users do.
    alarm(1);
    engine.run();
  } else if (scenario == "thread-in-callback") {
    static std::promise<void> called;
    std::thread(
        [](Engine engine) {
          engine.connectStreamToCallback("in", [](void *) {
            static const bool isTold = (called.set_value(), true);
            (void)isTold;
          });
          engine.run();
        },
        Engine(graph, Loop(fetch)))
        .detach();
    called.get_future().wait();
  } else if (pipe)
    return pclose(pipe);
  else if (scenario == "fork") {
    if (const pid_t child = fork())
      waitpid(child, nullptr, 0);
    report([&] { x.getDebugStr(); });
  } else if (scenario == "many-calls") {
    for (unsigned i = 0; i < 500000; ++i) {
      const Tensor pair = concat(x[i % 100].expand({0}), x.slice(0, 1));
      if (i % 100 == 0)
        pair.shape();
    }
  } else if (scenario == "openmp") {
    const Tensor rows = graph.addVariable(INT, {4, 5000});
#pragma omp parallel for num_threads(4) collapse(2)
    for (unsigned row = 0; row < 4; ++row)
      for (unsigned column = 0; column < 5000; ++column)
        graph.setTileMapping(rows[row][column], row);
    std::cout << graph.getTileMapping(rows)[3].at(0) << "\n";
  }
}
