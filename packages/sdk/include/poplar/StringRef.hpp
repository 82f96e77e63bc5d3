#pragma once

#include <emu/remote.hpp>

namespace poplar {

/// A view of a string that something else owns.
class StringRef {
public:
  constexpr StringRef() noexcept : first(""), count(0) {}
  constexpr StringRef(const char *text, std::size_t size) noexcept : first(text), count(size) {}
  constexpr StringRef(const char *text) noexcept : first(text), count(__builtin_strlen(text)) {}
  StringRef(const std::string &text) noexcept : first(text.data()), count(text.size()) {}
#if __cplusplus >= 201703L
  constexpr StringRef(std::string_view text) noexcept : first(text.data()), count(text.size()) {}
#endif

  constexpr const char *data() const noexcept { return first; }
  constexpr std::size_t size() const noexcept { return count; }
  constexpr std::size_t length() const noexcept { return count; }
  constexpr bool empty() const noexcept { return count == 0; }
  const char &operator[](std::size_t i) const { return first[i]; }
  const char *begin() const noexcept { return first; }
  const char *end() const noexcept { return first + count; }
  std::string cloneAsString() const { return std::string(first, count); }
  operator std::string() const { return cloneAsString(); }
#if __cplusplus >= 201703L
  // Formatting libraries print whatever converts to this.
  constexpr operator std::string_view() const noexcept { return {first, count}; }
  // Each converts to the other, so a comparison needs an exact match.
  template <typename T> friend bool operator==(StringRef a, std::basic_string_view<T> b) {
    return a == StringRef(b);
  }
  template <typename T> friend bool operator==(std::basic_string_view<T> a, StringRef b) {
    return StringRef(a) == b;
  }
  template <typename T> friend bool operator!=(StringRef a, std::basic_string_view<T> b) { return !(a == b); }
  template <typename T> friend bool operator!=(std::basic_string_view<T> a, StringRef b) { return !(a == b); }
#endif

  friend bool operator==(StringRef a, StringRef b) {
    return a.size() == b.size() && std::equal(a.begin(), a.end(), b.begin());
  }
  friend bool operator!=(StringRef a, StringRef b) { return !(a == b); }
  friend bool operator<(StringRef a, StringRef b) { return a.cloneAsString() < b.cloneAsString(); }
  friend std::string operator+(StringRef a, StringRef b) {
    return a.cloneAsString().append(b.data(), b.size());
  }
  friend std::ostream &operator<<(std::ostream &out, StringRef text) { return out << text.cloneAsString(); }

private:
  const char *first;
  std::size_t count;
};

} // namespace poplar
