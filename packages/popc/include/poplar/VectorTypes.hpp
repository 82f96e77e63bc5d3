// Vectors. Each is an address and a length, as in the engine's record of a vertex.
#pragma once

#include <cstddef>
#include <poplar/VectorLayout.hpp>

namespace __emu {

template <class T> class Span {
  T *first;
  unsigned count;

public:
  using value_type = __remove_const(T);
  using size_type = unsigned;
  using difference_type = std::ptrdiff_t;
  using reference = T &;
  using const_reference = const T &;
  using pointer = T *;
  using const_pointer = const T *;
  using iterator = T *;
  using const_iterator = const T *;

  unsigned size() const { return count; }
  bool empty() const { return count == 0; }
  T *data() const { return first; }
  T *begin() const { return first; }
  T *end() const { return first + count; }
  const T *cbegin() const { return begin(); }
  const T *cend() const { return end(); }
  T &front() const { return first[0]; }
  T &back() const { return first[count - 1]; }
  T &operator[](std::size_t index) const { return first[index]; }
};

// What a Vector of `T` holds. poplar/InOutTypes.hpp has the exception.
template <class T, class = void> struct Elements {
  using type = Span<T>;
};

} // namespace __emu

namespace poplar {

template <class T, VectorLayout Layout = VectorLayout::SPAN, unsigned MinAlign = 1, bool Interleaved = false>
class Vector : public __emu::Elements<T>::type {};

template <class T, VectorListLayout Layout = VectorListLayout::DELTANELEMENTS, unsigned MinAlign = 1,
          bool Interleaved = false>
class VectorList : public __emu::Span<Vector<T>> {};

} // namespace poplar
