#pragma once

#include <emu/remote.hpp>

namespace poplar {

/// The indices from `begin` up to, but not including, `end`.
template <typename T> class GenericInterval {
public:
  constexpr GenericInterval() : from(0), to(0) {}
  constexpr GenericInterval(T begin, T end) : from(begin), to(end) {}

  const T &begin() const { return from; }
  const T &end() const { return to; }
  const T &lower() const { return from; }
  const T &upper() const { return to; }
  T size() const { return to - from; }

  friend bool operator==(GenericInterval a, GenericInterval b) { return a.from == b.from && a.to == b.to; }
  friend bool operator!=(GenericInterval a, GenericInterval b) { return !(a == b); }
  friend bool operator<(GenericInterval a, GenericInterval b) {
    return std::tie(a.from, a.to) < std::tie(b.from, b.to);
  }
  friend bool operator>(GenericInterval a, GenericInterval b) { return b < a; }
  friend bool operator<=(GenericInterval a, GenericInterval b) { return !(b < a); }
  friend bool operator>=(GenericInterval a, GenericInterval b) { return !(a < b); }
  friend std::ostream &operator<<(std::ostream &out, GenericInterval interval) {
    return out << '[' << interval.from << ',' << interval.to << ')';
  }

private:
  T from;
  T to;
};

using Interval = GenericInterval<std::size_t>;

} // namespace poplar
