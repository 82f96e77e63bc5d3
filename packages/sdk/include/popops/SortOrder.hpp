#pragma once

#include <emu/remote.hpp>

namespace popops {

enum class SortOrder { NONE, ASCENDING, DESCENDING };

namespace detail {
std::string sortOrderName(SortOrder order);
}

inline std::ostream &operator<<(std::ostream &out, const SortOrder &order) {
  return out << detail::sortOrderName(order);
}

} // namespace popops
