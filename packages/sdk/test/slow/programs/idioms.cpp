// Ways of writing that Poplar's own headers allow, most of which go wrong when a program is compiled.
#include "check.hpp"

#include <poplar/CycleCount.hpp>
#include <poplar/IeeeHalf.hpp>
#include <popops/Cast.hpp>
#include <popops/ElementWise.hpp>
#include <popops/Fill.hpp>
#include <popops/Reduce.hpp>
#include <popops/Zero.hpp>
#include <poputil/TileMapping.hpp>
#include <poputil/Util.hpp>

using namespace std;
using namespace poplar;
using namespace poplar::program;
using namespace popops;
using namespace poputil;

// Globals, which are made before main.
const vector<Type> floatTypes = {FLOAT, HALF};
Sequence globalProgram;

string nameOf(Type &type) { return type.toString(); }

TEST(typesAreVariables) {
  CHECK_EQUAL(nameOf(UNSIGNED_INT), "unsigned int");
  CHECK_EQUAL(floatTypes[1], equivalent_device_type<IeeeHalf>().value);
}

TEST(graphsAreAssignedLater) {
  vector<Graph> graphs(2);
  CHECK_THROWS(poplar_error, "invalid-argument", graphs[0].addComputeSet());
  graphs[0] = Graph(modelOf(4));
  graphs[1] = graphs[0].createVirtualGraph(1, 3);
  CHECK_EQUAL(graphs[1].getTarget().getNumTiles(), 2);
}

TEST(transfersNameTheirElementType) {
  Bench b;
  const Tensor t = b.variable<float>(FLOAT, {2}, {0, 0});
  b.graph.createHostWrite("t", t);
  b.graph.createHostRead("t", t);
  const DataStream in = b.graph.addHostToDeviceFIFO("in", FLOAT, 2);
  Engine engine(b.graph, Sequence{Copy(t, b.graph.addDeviceToHostFIFO("out", FLOAT, 2)), Copy(in, t)});
  engine.prepare(modelOf(4));
  engine.deploy();
  CHECK_THROWS(invalid_machine_model, "invalid-target", engine.prepare(modelOf(2)));
  vector<float> given = {3, 4}, streamed(2), read(2);
  engine.writeTensor<float>("t", {1, 2});
  engine.connectStream(in, given);
  engine.connectStream<float>("out", streamed);
  engine.run();
  engine.readTensor<float>("t", read);
  CHECK_EQUAL(streamed, {1, 2});
  CHECK_EQUAL(read, given);
  const ArrayRef<float> view(read);
  engine.writeTensor("t", ArrayRef<float>(streamed));
  engine.readTensor("t", view);
  CHECK_EQUAL(read, {1, 2});
}

TEST(halvesLiveOnTheHost) {
  CHECK_EQUAL(IeeeHalf(1.5f).bit16(), 0x3e00);
  CHECK_EQUAL(float(IeeeHalf(2049)), 2048);
  CHECK_EQUAL(IeeeHalf::fromBits(0xc000) * 2, -4);
}

TEST(constantsComeFromUntypedMemory) {
  Bench b;
  const IeeeHalf halves[] = {0.5f, -3.f};
  const short shorts[] = {-1, 7};
  const unsigned char byte = 200;
  const Tensor all =
      concat({b.graph.addConstant(FLOAT, {2}, halves, TypeTraits::make<IeeeHalf>(), false),
              b.graph.addConstant(FLOAT, {2}, shorts, TypeTraits::make<short>(), false, "s"),
              b.graph.addConstant(FLOAT, {2}, &byte, TypeTraits::make<unsigned char>(), true)});
  b.graph.setTileMapping(all, 0);
  CHECK_EQUAL(b.read<float>(duplicate(b.graph, all, b.prog)), {0.5, -3, -1, 7, 200, 200});
}

TEST(devicesDescribeThemselves) {
  const Device device = Device::createCPUDevice(2);
  CHECK(device.supportsRemoteBuffers());
  CHECK_EQUAL(device.getAttributes().at("ipus"), "2");
  CHECK_EQUAL(device.getDriverIDs(), {0, 1});
  CHECK(device.getTarget() == Target::createCPUTarget(false, 2));
  const Target target = Target::createIPUTarget(1, "ipu1");
  CHECK_EQUAL(target.getTargetSystemString(), "ipu1");
  CHECK(target.supportsExchangeBusSharing());
  CHECK_EQUAL(target.getFp16InFp16OutConvUnitsPerTile(), 8);
  CHECK_EQUAL(target.getFp16InFp32OutConvUnitsPerTile(), 8);
  CHECK_EQUAL(target.getFp32InFp32OutConvUnitsPerTile(), target.getNumConvUnits(FLOAT, FLOAT));
}

TEST(optionsComeFromTheEnvironment) {
  OptionFlags flags{{"a", "1"}};
  readJSONFromEnv("IDIOMS_OPTIONS", flags);
  setenv("IDIOMS_OPTIONS", "{\"b\":2}", 1);
  readJSONFromEnv("IDIOMS_OPTIONS", flags);
  CHECK_EQUAL(flags, {{"a", "1"}, {"b", "2"}});
}

TEST(faultsOfTheHardwareMayBeCaught) {
  const recoverable_runtime_error error(RecoveryAction::IPU_RESET, "reset");
  CHECK_EQUAL(toString(error.getRecoveryAction()), "IPU_RESET");
}

TEST(bracesAreNotAmbiguous) {
  Bench b;
  const Tensor t = b.variable<int>(INT, {2}, {1, 2}), flag = b.variable<int>(INT, {}, {1});
  const ComputeSet cs = b.graph.addComputeSet({"empty"});
  Sequence twice = {};
  addInPlace(b.graph, t, t, twice, {"twice"}, {});
  globalProgram = Sequence({Execute({cs}), Repeat(2, {twice}), If(flag, twice, {}), If(flag, {}, twice)});
  b.prog.add({globalProgram});
  b.prog.add(Sequence({}, "nothing"));
  b.prog.add(Sequence(Sequence(), Sequence({twice})));
  b.prog.add(Call({b.graph.addFunction({twice})}));
  b.prog.add(Switch(flag, {{0, twice}, {1, Sequence()}}));
  CHECK_EQUAL(b.read<int>(t), {32, 64});
  CHECK_EQUAL(concat({t, t}).dim(0), 4);
  CHECK_EQUAL(concat({t}, 0).dim(0), 2);
  CHECK_EQUAL(t.slice({0, 1}).dim(0), 1);
  CHECK_EQUAL(t.slice({0, 1}, 0).dim(0), 1);
  CHECK_EQUAL(t.reshape({1, 2}).slice({0, 0}, {1, 1}).numElements(), 1);
  CHECK_EQUAL(b.graph.addVariable(FLOAT, {}, {"x"}).rank(), 0);
  CHECK_EQUAL(b.graph.addVariable(FLOAT, {0}, {}).rank(), 1);
  CHECK_EQUAL(b.graph.addVariable(FLOAT, {}, "x").rank(), 0);
  CHECK_EQUAL(b.graph.addVariable(FLOAT, {2, 2}, {DebugNameAndId("a"), "x"}).rank(), 2);
  CHECK_EQUAL(b.graph.addVariable(FLOAT, {}, {DebugContext("a"), "x"}).rank(), 0);
  CHECK_EQUAL(b.graph.addConstant(FLOAT, {}, 0).rank(), 0);
  CHECK_EQUAL(b.graph.addConstant<float>(FLOAT, {1}, {0}).rank(), 1);
  CHECK_EQUAL(b.graph.addConstant<float>(FLOAT, {1}, 0, {"zero"}).rank(), 1);
  CHECK_EQUAL(b.graph.addConstant(BOOL, {}, true, "true").rank(), 0);
  CHECK_EQUAL(b.graph.clone(t, {"copy"}).rank(), 1);
}

TEST(enginesTakeProgramsInAnyForm) {
  Bench b;
  const vector<Program> programs(2);
  Engine(b.graph, {b.prog}).run();
  Engine(b.graph, {b.prog}, {}).run();
  Engine(b.graph, {b.prog, b.prog}).run(1);
  Engine(b.graph, {Sequence(), Repeat(1, b.prog)}, OptionFlags{}).run(1);
  Engine(b.graph, programs, {{"debug.instrument", "true"}}).run(1);
  Engine(compileGraph(b.graph, {b.prog}), {}).run();
  Engine moved(std::move(b.graph), b.prog); // NOLINT(performance-move-const-arg): as users write it.
  CHECK_THROWS(index_error, "invalid-index", moved.run(1));
}
