#pragma once

#include <emu/remote.hpp>

namespace poplar {

/// A view of contiguous elements that something else owns.
template <typename T> class ArrayRef {
public:
  using value_type = typename std::remove_const<T>::type;
  using iterator = const T *;
  using const_iterator = const T *;

  constexpr ArrayRef() noexcept : first(nullptr), length(0) {}
  constexpr ArrayRef(const T *data, std::size_t size) noexcept : first(data), length(size) {}
  template <std::size_t N> constexpr ArrayRef(const T (&array)[N]) noexcept : first(array), length(N) {}
  template <std::size_t N>
  ArrayRef(const std::array<value_type, N> &array) noexcept : ArrayRef(array.data(), N) {}
  template <typename Allocator>
  ArrayRef(const std::vector<value_type, Allocator> &vector) noexcept
      : ArrayRef(vector.data(), vector.size()) {}
  ArrayRef(std::initializer_list<value_type> list) noexcept : ArrayRef(list.begin(), list.size()) {}

  constexpr const T *data() const noexcept { return first; }
  constexpr std::size_t size() const noexcept { return length; }
  constexpr bool empty() const noexcept { return length == 0; }
  const T &operator[](std::size_t i) const { return first[i]; }
  const T &front() const { return first[0]; }
  const T &back() const { return first[length - 1]; }
  iterator begin() const noexcept { return first; }
  iterator end() const noexcept { return first + length; }
  iterator cbegin() const noexcept { return begin(); }
  iterator cend() const noexcept { return end(); }
  std::vector<value_type> cloneTo() const { return std::vector<value_type>(begin(), end()); }

  friend bool operator==(ArrayRef a, ArrayRef b) {
    return a.size() == b.size() && std::equal(a.begin(), a.end(), b.begin());
  }
  friend bool operator!=(ArrayRef a, ArrayRef b) { return !(a == b); }

private:
  const T *first;
  std::size_t length;
};

#if __cplusplus >= 201703L
template <typename T, typename Allocator> ArrayRef(const std::vector<T, Allocator> &) -> ArrayRef<T>;
template <typename T> ArrayRef(std::initializer_list<T>) -> ArrayRef<T>;
template <typename T, std::size_t N> ArrayRef(const std::array<T, N> &) -> ArrayRef<T>;
#endif

} // namespace poplar
