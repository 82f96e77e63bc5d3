// Exceptions: their classes, their lines, and those of calls that are sent in batches.
#include "check.hpp"

#include <poputil/TileMapping.hpp>
#include <poputil/exceptions.hpp>

#include <future>

using namespace poplar;
using namespace poplar::program;

#define CHECK_BLAMES_THIS_LINE(...)                                                                          \
  CHECK_EQUAL(thrownBy<std::exception>(__LINE__, [&] { __VA_ARGS__; })                                       \
                  .find("errors.cpp:" + std::to_string(__LINE__) + ": "),                                    \
              0)

TEST(everyKindOfCallNamesItsLine) {
  Bench b;
  const Tensor t = b.graph.addVariable(FLOAT, {2});
  CHECK_BLAMES_THIS_LINE(t[2]);
  CHECK_BLAMES_THIS_LINE(t.dim(1));
  CHECK_BLAMES_THIS_LINE(t.reshape({3}));
  CHECK_BLAMES_THIS_LINE(Copy(t, t[0]));
  CHECK_BLAMES_THIS_LINE(b.graph.addVariable(LONG, {1}, "named"));
  CHECK_BLAMES_THIS_LINE(b.graph.addConstant(FLOAT, {3}, {1.f, 2.f}));
  CHECK_BLAMES_THIS_LINE(Engine(b.graph, PrintTensor(t)));
  CHECK_BLAMES_THIS_LINE(poputil::mapTensorLinearly(b.graph, Tensor()));
}

TEST(theLibraryAndTheCodeChooseTheClass) {
  Bench b;
  const Tensor t = b.graph.addVariable(FLOAT, {1000000});
  CHECK_THROWS(index_error, "invalid-index", t[1000000]);
  CHECK_THROWS(invalid_tile_mapping, "invalid-tile", b.graph.setTileMapping(t, 4));
  CHECK_THROWS(invalid_option, "invalid-option", Engine(b.graph, b.prog, {{"chekc", "true"}}));
  CHECK_THROWS(poputil::poplibs_error, "invalid-argument", poputil::mapTensorLinearly(b.graph, t, 0, 0));
  b.graph.setTileMapping(t, 3);
  Graph narrow = b.graph.createVirtualGraph(1);
  CHECK_THROWS(poputil::poplibs_error, "invalid-tile", poputil::cloneToGraph(b.graph, narrow, t));
  CHECK_THROWS(graph_memory_allocation_error, "out-of-memory", Engine(b.graph, PrintTensor(t)));
  static_assert(!std::is_base_of<poplar_error, poputil::poplibs_error>::value, "as in PopLibs");
  CHECK_EQUAL(index_error("").type, "index_error");
}

TEST(anEmptyHandleIsAnError) {
  CHECK_THROWS(poplar_error, "invalid-argument", Tensor().shape());
  CHECK_THROWS(poplar_error, "invalid-argument", Graph{Target()});
  CHECK_THROWS(poplar_error, "invalid-argument", Device().attach());
}

TEST(aBatchedCallsErrorComesLaterWithItsOwnLine) {
  Bench b;
  const Errors errors;
  const Tensor t = b.graph.addVariable(FLOAT, {100});
  const unsigned line = __LINE__ + 2;
  for (unsigned i = 0; i < 200; ++i)
    b.graph.setTileMapping(t[(i + 1) % 101], 0);
  const std::string message = thrownBy<index_error>(__LINE__, [&] { t.getDebugStr(); });
  CHECK_EQUAL(message.find("errors.cpp:" + std::to_string(line) + ": "), 0);
  CHECK_CONTAINS(message, "EMU_SYNC=1");
  CHECK_CONTAINS(errors.text.str(), message);
  // The calls after the faulty one were made, the last of them on t[0].
  CHECK_EQUAL(b.graph.getTileMapping(t)[0], {{0, 100}});
}

TEST(aBatchedCallsErrorGoesToItsOwnThread) {
  Bench b;
  const Errors errors;
  const Tensor t = b.graph.addVariable(FLOAT, {100});
  for (unsigned i = 0; i <= 100; ++i)
    t[i];
  CHECK(!std::async(std::launch::async, [&] { return t.containsAliases(); }).get());
  CHECK_THROWS(index_error, "invalid-index", t.containsAliases());
}

static_assert(!std::is_constructible<emu::Numbers, std::set<int>>::value,
              "a set's elements are not contiguous");

TEST(aLineThatFailsIsNeverBatched) {
  Bench b;
  const Tensor t = b.graph.addVariable(FLOAT, {1});
  int caught = 0;
  for (unsigned i = 0; i < 400; ++i)
    try {
      t[i % 2];
    } catch (const index_error &) {
      ++caught;
    }
  CHECK_EQUAL(caught, 200);
}

TEST(anArgumentTooLargeToSendLeavesTheConnectionWhole) {
  Bench b;
  const char value = 0;
  CHECK_THROWS(poplar_error, "limit-exceeded", b.graph.addConstant(CHAR, {1ul << 31}, &value, "a new name"));
  CHECK_CONTAINS(b.graph.addVariable(FLOAT, {}, "a new name").getDebugStr(), "a new name");
}

TEST(namesOfEveryLengthAndNumberArriveWhole) {
  Bench b;
  for (const std::string &name : {std::string("é \"$x\" __proto__"), std::string(1 << 20, 'n')})
    CHECK(b.graph.addHostToDeviceFIFO(name, INT, 1).handle() == name);
  Tensor last;
  for (int i = 0; i < 5000; ++i)
    last = b.graph.addVariable(FLOAT, {}, "v" + std::to_string(i));
  CHECK_CONTAINS(last.getDebugStr(), "v4999");
}
