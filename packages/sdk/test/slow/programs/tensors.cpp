// Types, targets, tensors and constants.
#include "check.hpp"

#include <poplar/MetadataCreation.hpp>

using namespace poplar;
using Shape = std::vector<std::size_t>;

// A static object is made before main, and destroyed after the end of main.
const Target staticTarget = Target::createIPUTarget(2, 8, "ipu21");

TEST(typesCompareAndPrint) {
  CHECK(FLOAT != HALF && equivalent_device_type<unsigned>().value == UNSIGNED_INT);
  CHECK_EQUAL("a " + UNSIGNED_SHORT.toString(), "a unsigned short");
  CHECK(HALF.isFloatingPoint() && !INT.isFloatingPoint() && QUARTER.requiresMetadata());
  CHECK_EQUAL(staticTarget.getTypeSize(LONGLONG), 8);
  CHECK_EQUAL(staticTarget.getTypeSize(HALF), 2);
}

TEST(targetsAndDevices) {
  CHECK_EQUAL(staticTarget.getNumTiles(), 16);
  CHECK(staticTarget.getTargetArchString() == "ipu21");
  CHECK(Device::createSimulatorDevice(staticTarget).getTarget() == staticTarget);
  CHECK(Target::createIPUTarget(1, "IPU-POD16") == Target::createIPUTarget(1, "ipu2"));
  CHECK_EQUAL(toString(Device::createCPUDevice().getTarget().getTargetType()), "CPU");
  const DeviceManager manager;
  CHECK(manager.getDevice(manager.getNumDevices() - 1).attach());
  CHECK_EQUAL(manager.getDevices(TargetType::IPU, 4).at(0).getTarget().getNumIPUs(), 4);
  CHECK_CONTAINS(versionString(), "3.4.0");
}

TEST(aModelIsARecord) {
  IPUModel model("ipu1");
  CHECK_EQUAL(model.tilesPerIPU, 1216);
  model.memoryBytesPerTile = 1000;
  CHECK_EQUAL(model.createDevice().getTarget().getBytesPerTile(), 1000);
  CHECK_THROWS(invalid_machine_model, "invalid-target", IPUModel("ipu9"));
}

TEST(viewsTakeNumbersAndBraces) {
  Bench b;
  const Tensor t = b.variable<int>(INT, {2, 3}, {0, 1, 2, 3, 4, 5});
  CHECK_EQUAL(b.read<int>(t.slice({0, 1}, {2, 3})), {1, 2, 4, 5});
  CHECK_EQUAL(b.read<int>(t.slice({1, 2}, 1)), {1, 4});
  CHECK_EQUAL(b.read<int>(concat({t[1], t[0].reverse(0)})), {3, 4, 5, 2, 1, 0});
  CHECK_EQUAL(concat(t, t, {1}).shape(), Shape{2, 6});
  const std::vector<std::vector<Interval>> lists = {{{0, 1}, {4, 6}}, {{2, 3}}};
  CHECK_EQUAL(b.read<int>(t.flatten().slices(lists)[0]), {0, 4, 5});
  CHECK_EQUAL(t.flatten().slices({{0, 1}, {4, 6}}).size(), 2);
  CHECK(t == t.transpose().transpose() && t != t.reverse(0) && t != Tensor() && !Tensor().valid());
}

TEST(mappingsAndRegions) {
  Graph graph(modelOf(2));
  Tensor t = graph.addVariable(FLOAT, {2, 2});
  bool isComplete = true;
  graph.setTileMapping(t[0], 1);
  CHECK_EQUAL(graph.getTileMapping(t, &isComplete), {{}, {{0, 2}}});
  CHECK(!isComplete);
  graph.setTileMapping(t, {{{0, 3}}, {{3, 4}}});
  graph.getTileMapping(t, &isComplete);
  CHECK(isComplete);
  CHECK_EQUAL(graph.getSortedContiguousRegions(t.reverse(0), {{0, 4}}), {{{2, 4}, {0, 2}}});
  Tensor turned = t.transpose().flatten(), other = t.flatten();
  graph.reorderToSimplify(&turned, {&other});
  CHECK(turned == t.flatten() && other == t.transpose().flatten());
  CHECK(t[1].getVarRegions().at(0).var == t[0].getVarRegions().at(0).var);
  CHECK_EQUAL(t[1].getVarRegions().at(0).interval, {2, 4});
}

TEST(constantsConvertAsCppDoes) {
  Bench b;
  const auto mapped = [&b](Tensor t) {
    b.graph.setTileMapping(t, 0);
    return t;
  };
  const double doubles[] = {1.9, -2.9};
  CHECK_EQUAL(b.read<float>(mapped(b.graph.addConstant<float>(FLOAT, {2}, {1.0, 2.0}))), {1, 2});
  CHECK_EQUAL(b.read<float>(mapped(b.graph.addConstant(FLOAT, {}, {1.5f}, "name"))), {1.5});
  CHECK_EQUAL(b.read<float>(mapped(b.graph.addConstant<float>(FLOAT, {2}, 0))), {0, 0});
  CHECK_EQUAL(b.read<int>(mapped(b.graph.addConstant(INT, {2}, doubles))), {1, -2});
  CHECK_EQUAL(b.read<unsigned>(mapped(b.graph.addConstant(UNSIGNED_INT, {}, -1))), {UINT32_MAX});
  CHECK_EQUAL(b.read<std::uint64_t>(mapped(b.graph.addConstant(UNSIGNED_LONGLONG, {}, UINT64_MAX - 1))),
              {UINT64_MAX - 1});
  CHECK_EQUAL(b.read<std::int64_t>(
                  mapped(b.graph.addConstant(LONGLONG, {2}, std::vector<std::int64_t>{INT64_MIN + 1, -5}))),
              {INT64_MIN + 1, -5});
  CHECK_EQUAL(b.read<char>(mapped(b.graph.addConstant(BOOL, {2}, std::vector<bool>{true, false}))), {1, 0});
  CHECK_EQUAL(b.read<std::uint16_t>(mapped(b.graph.addConstant(HALF, {1}, std::vector<std::uint16_t>{2}))),
              {0x4000});
  CHECK_EQUAL(b.read<std::uint16_t>(mapped(b.graph.addConstantHalf(HALF, {}, 0x3c01))), {0x3c01});
  CHECK_THROWS(poplar_error, "shape-mismatch", b.graph.addConstant(INT, {3}, {1, 2}));
}

TEST(hostConversions) {
  // Rounding to float first would make this a tie, and so round down.
  const double doubles[] = {1 + 1.0 / 2048 + 1e-12, -2};
  std::vector<std::uint16_t> halves(2);
  copyDoubleToDeviceHalf(staticTarget, doubles, halves.data(), 2);
  CHECK_EQUAL(halves, {0x3c01, 0xc000});
  std::vector<float> floats(2);
  copyDeviceHalfToFloat(staticTarget, halves.data(), floats.data(), 2);
  CHECK_EQUAL(floats, {1 + 1.f / 1024, -2});

  const QuarterMetadata metadata(QuarterMetadata::Format::F152, -3);
  CHECK(QuarterMetadata(metadata.getBinary()) == metadata);
  unsigned char quarters[2];
  convertToDeviceType(QUARTER, metadata, std::vector<float>{0.3f, 6}, quarters);
  convertFromDeviceType(QUARTER, metadata, quarters, floats);
  CHECK_EQUAL(floats, {0.3125, 6});
  Bench b;
  const Tensor shared = createConstantMetadataTensor(b.graph, metadata.getFormat(), metadata.getScale());
  CHECK_EQUAL(b.read<unsigned char>(b.graph.addVariable(QUARTER, shared, {2}).getMetadata()),
              {metadata.getBinary()});
}

TEST(quartersCrossWithTheirMetadata) {
  const QuarterMetadata metadata(QuarterMetadata::Format::F152, -3);
  std::vector<unsigned char> bits(2), back(2);
  convertToDeviceType(QUARTER, metadata, std::vector<float>{1e9f}, &bits[0]);
  convertToDeviceType(QUARTER, metadata, std::vector<float>{1e9f}, &bits[1], false);
  Bench b;
  const Tensor quarters = b.graph.addVariable(QUARTER, {2}, VariableMappingMethod::LINEAR);
  b.graph.createHostWrite("q", quarters);
  b.graph.createHostRead("q", quarters);
  Engine engine(b.graph, b.prog);
  engine.writeTensor("q", metadata, bits.data(), bits.data() + 2);
  QuarterMetadata read;
  engine.readTensor("q", read, back.data(), back.data() + 2);
  CHECK_EQUAL(back, {0x80, 0x7f});
  std::ostringstream text;
  text << read;
  CHECK_EQUAL(text.str(), "F152 with scale -3");
}

TEST(optionFlags) {
  OptionFlags flags{{"a", "1"}};
  readJSON(R"({"b": true, "a": "x"})", flags);
  CHECK_EQUAL(flags, {{"a", "x"}, {"b", "true"}});
  std::stringstream file("\xef\xbb\xbf{\"c\": 2}\r\n");
  readJSON(file, flags);
  CHECK(flags.at("c") == "2");
  CHECK_THROWS(invalid_option, "invalid-option", readJSON("{", flags));
}
