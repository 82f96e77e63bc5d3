// The host's memory, callbacks, threads and executables.
#include "check.hpp"

#include <future>
#include <thread>

using namespace poplar;
using namespace poplar::program;

/// Copies two ints from the stream "in" to the stream "out".
struct Echo : Bench {
  explicit Echo(unsigned repeats = 1) {
    const Tensor t = variable<int>(INT, {2}, {0, 0});
    prog.add(Repeat(repeats, Sequence{Copy(graph.addHostToDeviceFIFO("in", INT, 2), t),
                                      Copy(t, graph.addDeviceToHostFIFO("out", INT, 2))}));
    graph.createHostRead("t", t);
    graph.createHostWrite("t", t);
  }
};

int *ints(void *buffer) { return static_cast<int *>(buffer); }

TEST(buffersAreUsedAtEachTransfer) {
  Echo echo(3);
  Engine engine(echo.graph, echo.prog);
  std::vector<int> in = {1, 2, 3, 4}, out(6);
  engine.connectStream("in", in.data(), in.data() + 4);
  engine.connectStream("out", out);
  in[0] = 9;
  engine.loadAndRun(modelOf(4));
  CHECK_EQUAL(out, {9, 2, 3, 4, 9, 2});
  engine.connectStream("in", &in[1]);
  engine.run(0, "again");
  CHECK_EQUAL(out, {2, 3, 2, 3, 2, 3});
}

TEST(aStreamsExceptionKeepsItsType) {
  struct Full : std::streambuf {
    int overflow(int /*character*/) override { throw std::range_error("full"); }
  } full;
  std::ostream out(&full);
  out.exceptions(std::ios::badbit);
  Bench b;
  Engine engine(b.graph, PrintTensor(b.variable<int>(INT, {1}, {0})));
  engine.setPrintTensorStream(out);
  CHECK_EQUAL(thrownBy<std::range_error>(__LINE__, [&] { engine.run(); }), "full");
  out.clear();
  CHECK_EQUAL(thrownBy<std::range_error>(__LINE__, [&] { engine.printProfileSummary(out); }), "full");
}

TEST(tensorsAreReadAndWritten) {
  Echo echo;
  Engine engine(echo.graph, echo.prog);
  const int given[] = {5, 6};
  std::vector<int> got(3, -1);
  engine.writeTensor("t", given);
  engine.readTensor("t", got.data());
  CHECK_EQUAL(got, {5, 6, -1});
  const Errors errors;
  engine.writeTensor("t", std::vector<double>{1, 2});
  CHECK_CONTAINS(errors.text.str(), "has 8 bytes, but the buffer has 16");
  CHECK_THROWS(poplar_error, "shape-mismatch", engine.readTensor("t", &got[0], &got[1]));
  CHECK_THROWS(poplar_error, "shape-mismatch", engine.writeTensor("t", given, given + 1));
  CHECK_THROWS(poplar_error, "shape-mismatch", engine.connectStream("in", got));
  CHECK_THROWS(poplar_error, "invalid-argument", engine.writeTensor("t", nullptr));
  CHECK_THROWS(stream_connection_error, "stream-not-connected", engine.run());
}

TEST(largeTransfers) {
  Graph graph(Device::createCPUDevice());
  std::vector<unsigned> given(3 << 20), got(given.size());
  std::iota(given.begin(), given.end(), 1);
  const Tensor constant = graph.addConstant(UNSIGNED_INT, {given.size()}, given);
  graph.setTileMapping(constant, 0);
  graph.createHostRead("all", constant);
  Engine(graph, Sequence()).readTensor("all", got);
  CHECK(got == given);
}

struct Source : StreamCallback {
  explicit Source(std::string &ownLog) : log(ownLog) {}
  ~Source() { log += "~"; }
  Result prefetch(void *buffer) override {
    log += "p";
    if (++count % 2 == 0)
      return Result::NotAvailable;
    std::fill_n(ints(buffer), 2, count);
    return Result::Success;
  }
  void fetch(void *buffer) override {
    log += "f";
    std::fill_n(ints(buffer), 2, -count);
  }
  void complete() override { log += "c"; }

  std::string &log;
  int count = 0;
};

TEST(streamCallbacks) {
  Echo echo(2);
  std::string log;
  std::vector<int> out;
  for (const char *prefetch : {"true", "false"}) {
    Engine first(echo.graph, echo.prog, {{"exchange.enablePrefetch", prefetch}});
    first.connectStreamToCallback("in", std::unique_ptr<Source>(new Source(log)));
    first.connectStreamToCallback("out", [&](void *buffer) { out.push_back(ints(buffer)[1]); });
    Engine moved = std::move(first);
    moved.run();
  }
  CHECK_EQUAL(log, "pcpfc~fcfc~");
  CHECK_EQUAL(out, {1, -2, 0, 0});
}

TEST(aCallbacksExceptionKeepsItsType) {
  Echo echo;
  Engine engine(echo.graph, echo.prog);
  int buffer[2] = {};
  engine.connectStream("out", buffer);
  engine.connectStreamToCallback("in", [](void *) { throw std::range_error("mine"); });
  CHECK_EQUAL(thrownBy<std::range_error>(__LINE__, [&] { engine.run(); }), "mine");
  engine.connectStreamToCallback("in", [&](void *) { engine.run(); });
  CHECK_THROWS(poplar_error, "engine-busy", engine.run());
  engine.connectStreamToCallback("in", [](void *in) { ints(in)[1] = 7; });
  engine.run();
  CHECK_EQUAL(buffer[1], 7);
}

TEST(aCallbackMayReplaceItself) {
  Echo echo(2);
  Engine engine(echo.graph, echo.prog);
  int in[2] = {};
  std::string log;
  auto alive = std::make_shared<Source>(log);
  engine.connectStream("in", in);
  engine.connectStreamToCallback("out", [&, alive](void *) {
    engine.connectStreamToCallback("out", [&log](void *) { log += "2"; });
    log += "1";
  });
  alive.reset();
  engine.run();
  CHECK_EQUAL(log, "12~");
}

TEST(anEngineThatItsCallbackDropsFailsItsRun) {
  const Errors errors;
  Echo echo;
  Engine engine(echo.graph, echo.prog);
  int buffer[2] = {};
  engine.connectStream("out", buffer);
  engine.connectStreamToCallback("in", [&](void *) {
    // Dropping only the handle keeps this callback alive.
    static_cast<emu::Remote &>(engine) = emu::Remote();
    emu::synchronise();
  });
  CHECK_THROWS(poplar_error, "engine-busy", engine.run());
}

TEST(aCallbackMayWaitForAnotherThreadsCalls) {
  Echo echo;
  Engine engine(echo.graph, echo.prog);
  int out[2];
  engine.connectStream("out", out);
  engine.connectStreamToCallback("in", [](void *buffer) {
    ints(buffer)[0] = std::async(std::launch::async, [] {
                        Bench other;
                        return other.read<int>(other.variable<int>(INT, {}, {42}))[0];
                      }).get();
  });
  engine.run();
  CHECK_EQUAL(out[0], 42);
}

TEST(threadsRunEnginesSideBySide) {
  std::vector<int> sums(4);
  std::vector<std::thread> threads;
  for (int &sum : sums)
    threads.emplace_back([&sum] {
      Echo echo(100);
      Engine engine(echo.graph, echo.prog);
      int next = 0;
      engine.connectStreamToCallback("in", [&](void *buffer) { ints(buffer)[0] = ++next; });
      engine.connectStreamToCallback("out", [&](void *buffer) { sum += ints(buffer)[0]; });
      engine.run();
    });
  for (std::thread &thread : threads)
    thread.join();
  CHECK_EQUAL(sums, {5050, 5050, 5050, 5050});
}

TEST(hostFunctionsAndRemoteBuffers) {
  Bench b;
  const Tensor x = b.variable<float>(FLOAT, {2}, {0, 0}), y = b.variable<int>(INT, {}, {0});
  const RemoteBuffer rows = b.graph.addRemoteBuffer("rows", FLOAT, 2, 3),
                     result = b.graph.addRemoteBuffer("result", INT, 1);
  const HostFunction add = b.graph.addHostFunction("add", {{FLOAT, 2}}, {{INT, 1}});
  Engine engine(b.graph, Sequence{Copy(rows, x, b.variable<int>(UNSIGNED_INT, {1}, {2})), Call(add, {x}, {y}),
                                  Copy(y, result)});
  engine.connectHostFunction("add", 0, [](ArrayRef<const void *> in, ArrayRef<void *> out) {
    const float *values = static_cast<const float *>(in[0]);
    *ints(out[0]) = int(values[0] + values[1]);
  });
  const float row[] = {3, 4};
  engine.copyToRemoteBuffer(row, rows.handle(), 2);
  engine.run();
  int sum = 0;
  engine.copyFromRemoteBuffer("result", &sum, 0);
  CHECK_EQUAL(sum, 7);
  CHECK_THROWS(index_error, "invalid-index", engine.copyFromRemoteBuffer("result", &sum, 0, 1));
}

TEST(anExecutableSharesItsFile) {
  Echo echo;
  std::stringstream file;
  int progress = 0;
  compileGraph(echo.graph, {Sequence(), echo.prog}, {}, [&](int done, int total) {
    progress = 100 * done / total;
  }).serialize(file);
  const std::string saved = file.str();
  file << "more";
  Engine engine(Executable::deserialize(file));
  std::string rest;
  file >> rest;
  int in[] = {1, 2}, out[2];
  engine.connectStream("in", in);
  engine.connectStream("out", out);
  engine.run(1);
  CHECK(progress == 100 && rest == "more" && out[1] == 2);
  std::stringstream cut(saved.substr(0, 100)), empty;
  CHECK_THROWS(parse_error, "invalid-executable", Executable::deserialize(cut));
  CHECK_THROWS(parse_error, "invalid-executable", Executable::deserialize(empty));
}

TEST(profiles) {
  Bench b;
  Engine engine(b.graph, Copy(b.variable<int>(INT, {}, {1}), b.variable<int>(INT, {}, {0}, 1)));
  const Engine::TimerTimePoint start = engine.getTimeStamp();
  engine.run();
  const auto cycles = engine.getExecutionProfile()["cycles"]["total"].asUint();
  engine.disableExecutionProfiling();
  engine.run();
  CHECK(cycles > 0 && engine.getProfile()["cycles"]["total"].asUint() == cycles);
  CHECK_EQUAL(engine.getGraphProfile()["memory"]["byTile"].size(), 4);
  CHECK_CONTAINS(engine.reportTiming(start, engine.getTimeStamp()), std::to_string(2 * cycles));
  std::stringstream text;
  serializeToJSON(text, engine.getGraphProfile()["target"]);
  engine.printProfileSummary(text, {{"showExecutionSteps", "true"}});
  CHECK_CONTAINS(text.str(), "\"tilesPerIPU\":4");
  CHECK_CONTAINS(text.str(), "Memory Usage:");
}
