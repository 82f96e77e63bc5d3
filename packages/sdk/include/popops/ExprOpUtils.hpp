#pragma once

#include <emu/remote.hpp>
#include <popops/ExprOp.hpp>

namespace popops {

namespace detail {
std::string enumeratorName(expr::UnaryOpType op);
std::string enumeratorName(expr::BinaryOpType op);
std::string enumeratorName(expr::TernaryOpType op);
} // namespace detail

namespace expr {
namespace ostream_ext {
inline std::ostream &operator<<(std::ostream &out, const UnaryOpType &op) {
  return out << popops::detail::enumeratorName(op);
}
inline std::ostream &operator<<(std::ostream &out, const BinaryOpType &op) {
  return out << popops::detail::enumeratorName(op);
}
inline std::ostream &operator<<(std::ostream &out, const TernaryOpType &op) {
  return out << popops::detail::enumeratorName(op);
}
} // namespace ostream_ext
} // namespace expr

} // namespace popops
