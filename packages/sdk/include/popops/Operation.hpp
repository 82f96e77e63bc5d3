#pragma once

#include <emu/remote.hpp>
#include <popops/OperationDef.hpp>

namespace popops {

namespace detail {
std::string enumeratorName(Operation op);
Operation operationNamed(const std::string &name);
} // namespace detail

inline std::ostream &operator<<(std::ostream &out, const Operation &op) {
  return out << detail::enumeratorName(op);
}
inline std::istream &operator>>(std::istream &in, Operation &op) {
  std::string name;
  if (in >> name)
    op = detail::operationNamed(name);
  return in;
}

} // namespace popops
