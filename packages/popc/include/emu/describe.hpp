// What the code that is generated for each vertex class uses to describe the class.
#pragma once

namespace __emu {

// src/describe.ts reads these numbers.
enum Kind { notAVertex = 1, vertex, multi, supervisor, hasVirtuals };
enum Access { input, output, inout, state };
enum Form { scalar, vector, list };

template <class T, class... Among> constexpr int indexOf() {
  int index = 0;
  return ((std::is_same_v<T, Among> || (++index, false)) || ...) ? index : -1;
}

template <class T> constexpr int typeOf() {
  if constexpr (std::is_enum_v<T>) return typeOf<std::underlying_type_t<T>>();
  else
    return indexOf<std::remove_cv_t<T>, bool, char, signed char, unsigned char, short, unsigned short, int, unsigned,
                   long, unsigned long, long long, unsigned long long, half, float, quarter>();
}

// A `type` of -1 is one that a field cannot have.
struct Field {
  int access, form, type, align;

  constexpr Field alignedTo(int least) const { return {access, form, type, align < least ? least : align}; }
  constexpr Field asEdge(Access as) const { return {as, form, access == state ? type : -1, align}; }
};

constexpr int alignOf(poplar::VectorLayout layout) {
  using Layout = poplar::VectorLayout;
  return layout == Layout::SCALED_PTR128 ? 16 : layout == Layout::SCALED_PTR64 ? 8 : layout == Layout::SCALED_PTR32 ? 4 : 1;
}

template <class T> constexpr Field field = {state, scalar, typeOf<T>(), 1};
template <class T> constexpr Field field<const T> = field<T>;
template <class T, unsigned A> constexpr Field field<poplar::Input<T, A>> = field<T>.asEdge(input).alignedTo(A);
template <class T, unsigned A> constexpr Field field<poplar::Output<T, A>> = field<T>.asEdge(output).alignedTo(A);
template <class T, unsigned A> constexpr Field field<poplar::InOut<T, A>> = field<T>.asEdge(inout).alignedTo(A);
template <class T, poplar::VectorListLayout L, unsigned A, bool I>
constexpr Field field<poplar::VectorList<T, L, A, I>> = {state, list, typeOf<T>(), A};
template <class T, poplar::VectorLayout L, unsigned A, bool I>
constexpr Field field<poplar::Vector<T, L, A, I>> =
    field<T>.access == state ? Field{state, vector, typeOf<T>(), A}.alignedTo(alignOf(L))
                             : Field{field<T>.access, list, field<T>.form == list ? -1 : field<T>.type, field<T>.align};

// One of the wrong signature counts, so that clang says what is wrong. An overloaded one has no address.
template <class V, class = void> constexpr bool namesCompute = false;
template <class V> constexpr bool namesCompute<V, std::void_t<decltype(&V::compute)>> = true;
template <class Void, class V, class... Args> constexpr bool takes = false;
template <class V, class... Args>
constexpr bool takes<std::void_t<decltype(std::declval<V &>().compute(Args()...))>, V, Args...> = true;
template <class V> constexpr bool hasCompute = namesCompute<V> || takes<void, V> || takes<void, V, unsigned>;

template <class V> constexpr Kind kind =
    !hasCompute<V>                                   ? notAVertex
    : std::is_polymorphic_v<V>                       ? hasVirtuals
    : std::is_base_of_v<poplar::MultiVertex, V>      ? multi
    : std::is_base_of_v<poplar::SupervisorVertex, V> ? supervisor
                                                     : vertex;

} // namespace __emu
