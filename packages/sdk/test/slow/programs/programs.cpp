// Control flow, and programs as values.
#include "check.hpp"

#include <poplar/CSRFunctions.hpp>
#include <poplar/CycleCount.hpp>

using namespace poplar;
using namespace poplar::program;

/// Each step prints its own name, so that the output shows what ran.
struct Tracer : Bench {
  Program say(const std::string &name) { return PrintTensor(name, number(0)); }
  Tensor number(int value) { return variable<int>(INT, {}, {value}); }

  std::string trace(const Program &program) {
    std::stringstream printed;
    Engine engine(graph, program);
    engine.setPrintTensorStream(printed);
    engine.run();
    std::string names;
    for (std::string line; std::getline(printed, line);)
      names += line.substr(0, line.find(':'));
    return names;
  }
};

TEST(aCopyOfASequenceIsItsOwn) {
  Tracer t;
  Sequence first{t.say("a")};
  Sequence second = first;
  const Program sliced = first;
  const std::vector<Program> kept(2, first);
  first.add(t.say("b"));
  second.add(t.say("c"));
  second.add(second);
  CHECK_EQUAL(t.trace(Sequence{first, second, sliced, kept[1]}), "abacacaa");
  const Sequence moved = std::move(first);
  first.add(t.say("d")); // NOLINT(bugprone-use-after-move): a moved-from sequence is empty.
  CHECK_EQUAL(t.trace(Sequence(first, moved, Program())), "dab");
  CHECK(Program().isEmpty() && Sequence("name").isEmpty() && !moved.isEmpty());
}

TEST(aLibraryChangesOnlyTheSequenceThatItIsGiven) {
  Tracer t;
  const Sequence before = t.prog;
  setStochasticRounding(t.graph, t.prog, false);
  setFloatingPointBehaviour(t.graph, t.prog, {true, true, true, false, true}, "flags");
  const auto stamp = t.read<unsigned>(cycleStamp(t.graph, t.prog, 0));
  CHECK(before.isEmpty() && stamp[0] > 0);
  CHECK(t.read<unsigned>(cycleCount(t.graph, t.prog, 1, SyncType::INTERNAL))[0] > stamp[0]);
}

TEST(controlFlow) {
  Tracer t;
  const Tensor flag = t.number(1);
  const Function function = t.graph.addFunction(t.say("f"));
  CHECK_EQUAL(
      t.trace(Sequence(
          {Repeat(2, Call(function), "twice"), If(flag, t.say("y"), t.say("n")),
           RepeatWhileTrue(t.say("c"), flag, Copy(t.number(0), flag)),
           RepeatWhileFalse({}, flag, Sequence{t.say("w"), Copy(t.number(1), flag, false, "set")}),
           Block(t.say("b")), Sync(SyncType::INTERNAL), AbortOnCondition(t.number(0)), WriteUndef(flag)},
          "all")),
      "ffyccwb");
}

TEST(switches) {
  Tracer t;
  Switch first(t.number(2), t.say("d"));
  const Switch copy = first;
  first.add(1, t.say("1")).add(2, t.say("2"));
  CHECK_EQUAL(t.trace(Sequence{first, copy, Switch(t.number(-1), {{-1, t.say("m")}, {0, t.say("0")}})}),
              "2dm");
  CHECK_THROWS(application_runtime_error, "aborted",
               t.trace(Switch::switchWithBoundsChecking(t.number(3), {{1, Sequence()}})));
}

TEST(stopping) {
  Tracer t;
  CHECK_CONTAINS(thrownBy<runtime_error>(__LINE__, [&] { t.trace(Abort("no more")); }), "no more");
  CHECK_THROWS(runtime_error, "aborted", t.trace(ErrorProgram("bad", t.number(1))));
  CHECK_THROWS(runtime_error, "step-limit",
               Engine(t.graph, Loop(Sync(SyncType::INTERNAL)), {{"maxSteps", "9"}}).run());
}

TEST(printingWithAFormat) {
  Bench b;
  std::stringstream printed;
  const PrintTensorFmt format(0, 0, 0, 3, PrintTensorFmt::FloatFormat::Fixed, ',', '<', '>');
  Engine engine(b.graph, PrintTensor("x", b.variable<float>(FLOAT, {2}, {1, 2.5}), format));
  engine.setPrintTensorStream(printed);
  engine.run();
  CHECK_EQUAL(printed.str(), "x: <1.00,2.50>\n");
}

TEST(graphsAreWrittenOut) {
  Bench b;
  b.graph.addVariable(FLOAT, {8}, VariableMappingMethod::LINEAR, "marked");
  std::stringstream json, binary, dot;
  b.graph.serialize(json, SerializationFormat::JSON);
  b.graph.serialize(binary, SerializationFormat::Binary);
  b.graph.outputComputeGraph(dot, {Execute(b.graph.addComputeSet("drawn"))});
  CHECK_CONTAINS(json.str(), "\"marked\"");
  CHECK(binary.str().find("marked") != std::string::npos && binary.str().size() < json.str().size());
  CHECK_CONTAINS(dot.str(), "drawn");
}

TEST(virtualGraphsAndClones) {
  Bench b;
  Graph upper = b.graph.createVirtualGraph(2, 4);
  const Tensor t = upper.addVariable(INT, {2});
  upper.setTileMapping(t, 1);
  const Tensor clone = upper.getTopLevelGraph().clone(
      HALF, t, "clone", TensorCloneMethod::GATHER_AND_PRESERVE_TILE_ORDER_AND_ALIASES);
  CHECK_EQUAL(b.graph.getTileMapping(clone)[3], {{0, 2}});
  CHECK(clone.elementType() == HALF && b.graph.cloneN(t, 3).dim(0) == 3 &&
        upper.getTarget().getNumTiles() == 2);
}
