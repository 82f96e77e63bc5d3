#include "check.hpp"

TEST(elementTypesAreDeduced) {
  std::vector<char> bytes(3);
  const std::array<float, 2> floats{{1, 2}};
  CHECK_EQUAL(poplar::ArrayRef(bytes).size(), 3);
  CHECK_EQUAL(poplar::ArrayRef(floats).back(), 2);
  CHECK_EQUAL((poplar::ArrayRef{1.f, 2.f, 3.f}.back()), 3);
}

TEST(stringRefsAreViews) {
  const poplar::StringRef ref = "text";
  const std::string_view view = ref;
  std::string copied = ref;
  copied += ref;
  CHECK_EQUAL(view, "text");
  CHECK_EQUAL(copied, std::string(ref) + ref);
  copied = ref;
  CHECK(copied == ref && ref == view && view == ref && ref != "other");
}
