// What every header builds on. A function that a header declares with no body gets a generated one, which
// calls the TypeScript of the same name in the server. The package's README has the rules.
#pragma once

// Programs lean on what Poplar's headers include.
#include <algorithm>
#include <array>
#include <cassert>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <iostream>
#include <iterator>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>
#if __cplusplus >= 201703L
#include <optional>
#include <string_view>
#endif

/// A cheap builder, whose calls from a busy line are sent in batches. Returns a Remote, or nothing.
#define EMU_DEFERRED
/// A query whose answer never changes, and so is asked once. May return a reference.
#define EMU_CACHED
/// The name to call in the server, where that is not the function's own.
#define EMU_CALLS(name)
/// The last parameter of a function with no debug context, which lets an error name the calling line.
#define EMU_CALLER ::emu::Caller caller = ::emu::Caller::here()
/// Starts a class that crosses as the values of its fields.
#define EMU_RECORD template <typename> friend struct ::emu::Fields;

namespace emu {

template <typename> struct Fields;
struct Slot;

template <bool condition> using Require = typename std::enable_if<condition, int>::type;

/// An object that lives in the server, for as long as any copy of this handle does.
class Remote {
public:
  Remote() noexcept = default;
  /// Takes over one reference to the slot.
  explicit Remote(Slot &slot) noexcept : slot_(&slot) {}
  Remote(const Remote &other) noexcept;
  Remote(Remote &&other) noexcept : slot_(other.slot_) { other.slot_ = nullptr; }
  Remote &operator=(Remote other) noexcept {
    std::swap(slot_, other.slot_);
    return *this;
  }
  ~Remote();

  /// Whether the handle was default-constructed or moved from.
  bool isNull() const noexcept { return slot_ == nullptr; }

private:
  friend struct Slot;
  Slot *slot_ = nullptr;
};

/// A line of the user's program. No braces convert to a Caller, so adding the parameter makes no call
/// ambiguous.
class Caller {
public:
  static constexpr Caller here(const char *function = __builtin_FUNCTION(),
                               const char *file = __builtin_FILE(),
                               unsigned line = __builtin_LINE()) noexcept {
    return Caller(Key(), function, file, line);
  }
  static constexpr Caller unknown() noexcept { return here("", "", 0); }

  const char *function;
  const char *file;
  unsigned line;

private:
  struct Key {};
  constexpr Caller(Key, const char *functionName, const char *fileName, unsigned lineNumber) noexcept
      : function(functionName), file(fileName), line(lineNumber) {}
};

/// An operator's argument with its line, since an operator can have no defaulted parameter.
template <typename T> struct Located {
  template <typename U, Require<std::is_convertible<const U &, T>::value> = 0>
  Located(const U &given, Caller where = Caller::here()) : value(static_cast<T>(given)), caller(where) {}

  T value;
  Caller caller;
};

/// A buffer that is lent to a callback.
struct Bytes {
  std::vector<char> data;
};

/// Waits until the server has done all that was sent, including the disposal of released objects.
void synchronise() noexcept;

} // namespace emu
