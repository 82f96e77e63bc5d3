#include "check.hpp"

TEST(elementTypesAreDeduced) {
  std::vector<char> bytes(3);
  const std::array<float, 2> floats{{1, 2}};
  CHECK_EQUAL(poplar::ArrayRef(bytes).size(), 3);
  CHECK_EQUAL(poplar::ArrayRef(floats).back(), 2);
}
