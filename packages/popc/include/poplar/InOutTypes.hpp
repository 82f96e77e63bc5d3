// A vertex's edges.
#pragma once

#include <ipudef.h>
#include <poplar/QuarterFloat.hpp>
#include <poplar/VectorTypes.hpp>
#include <type_traits>

namespace __emu {

// An edge of one element. It has a vector's layout, so that it can be a row of a list.
template <class T> class Scalar {
  Span<T> span;

public:
  using __emu_scalar = std::remove_const_t<T>;

  T &operator*() const { return span[0]; }
  T *operator->() const { return span.data(); }
  T *operator&() const { return span.data(); }
  operator T &() const { return **this; }
  T &operator=(const Scalar &other) const { return **this = *other; }
  T &operator=(const T &value) const { return **this = value; }

#define __EMU_UPDATE(op) \
  template <class U> T &operator op(const U &value) const { return **this op value; }
  __EMU_UPDATE(+=) __EMU_UPDATE(-=) __EMU_UPDATE(*=) __EMU_UPDATE(/=) __EMU_UPDATE(%=)
  __EMU_UPDATE(&=) __EMU_UPDATE(|=) __EMU_UPDATE(^=) __EMU_UPDATE(<<=) __EMU_UPDATE(>>=)
#undef __EMU_UPDATE

  Scalar() = default;
  Scalar(const Scalar &) = default;
};

// C++ has no operators of its own for a class that converts to half.
template <class T> const T &valueOf(const Scalar<T> *edge) { return **edge; }
template <class T, class = std::enable_if_t<!std::is_class_v<T>>> const T &valueOf(const T *value) { return *value; }
std::true_type isHalfEdge(const Scalar<half> *);
std::true_type isHalfEdge(const Scalar<const half> *);
std::false_type isHalfEdge(...);
template <class... T> using IfHalfEdge = std::enable_if_t<(decltype(isHalfEdge((T *)nullptr))::value || ...)>;

#define __EMU_OPERATOR(op)                                                                        \
  template <class A, class B, class = IfHalfEdge<A, B>> auto operator op(const A &a, const B &b) { \
    return valueOf(__builtin_addressof(a)) op valueOf(__builtin_addressof(b));                    \
  }
__EMU_OPERATOR(+) __EMU_OPERATOR(-) __EMU_OPERATOR(*) __EMU_OPERATOR(/)
__EMU_OPERATOR(==) __EMU_OPERATOR(!=) __EMU_OPERATOR(<) __EMU_OPERATOR(<=) __EMU_OPERATOR(>) __EMU_OPERATOR(>=)
#undef __EMU_OPERATOR

#define __EMU_ASSIGNMENT(op)                                                           \
  template <class A, class B, class = IfHalfEdge<B>, class = std::enable_if_t<!std::is_class_v<A>>> \
  A &operator op(A &a, const B &b) { return a op *b; }
__EMU_ASSIGNMENT(+=) __EMU_ASSIGNMENT(-=) __EMU_ASSIGNMENT(*=) __EMU_ASSIGNMENT(/=)
#undef __EMU_ASSIGNMENT

template <class A, class = IfHalfEdge<A>> half operator-(const A &a) { return -*a; }

// An edge of a Vector or a VectorList is one, and also points to one.
template <class Elements> struct Indirect : Elements {
  Elements &operator*() const { return const_cast<Indirect &>(*this); }
  Elements *operator->() const { return &**this; }
};

// What an edge of `T` behaves as. `Q` makes an element const or not.
template <class T, template <class> class Q> struct EdgeOf {
  using element = T;
  using type = Scalar<Q<T>>;
};
template <class T, poplar::VectorLayout L, unsigned A, bool I, template <class> class Q>
struct EdgeOf<poplar::Vector<T, L, A, I>, Q> {
  using element = T;
  using type = Indirect<poplar::Vector<Q<T>, L, A, I>>;
};
template <class T, poplar::VectorListLayout L, unsigned A, bool I, template <class> class Q>
struct EdgeOf<poplar::VectorList<T, L, A, I>, Q> {
  using element = T;
  using type = Indirect<poplar::VectorList<Q<T>, L, A, I>>;
};

// As in Poplar, an input's elements are not const: a write to one is for the sanitizer to find. src/text/repairs.ts
// rewrites the first of these lines for code that needs them const.
template <class T> using InputElement = T;
template <class T> using OutputElement = T;

struct QuarterField {
  const poplar::MetadataType *metadata;

  const poplar::MetadataType *getMetadata() const { return metadata; }
};

template <class Edge> struct WithMetadata : Edge, QuarterField {
  using Edge::operator=;
};

template <class T> constexpr bool holdsQuarters = std::is_same_v<typename EdgeOf<T, OutputElement>::element, quarter>;
template <class T, template <class> class Q, class Plain = typename EdgeOf<T, Q>::type>
using Edge = std::conditional_t<holdsQuarters<T>, WithMetadata<Plain>, Plain>;

} // namespace __emu

namespace poplar {

template <class T, unsigned MinAlign = 1> struct Input : __emu::Edge<T, __emu::InputElement> {};

template <class T, unsigned MinAlign = 1> struct Output : __emu::Edge<T, __emu::OutputElement> {
  using __emu::Edge<T, __emu::OutputElement>::operator=;
};

template <class T, unsigned MinAlign = 1> struct InOut : __emu::Edge<T, __emu::OutputElement> {
  using __emu::Edge<T, __emu::OutputElement>::operator=;
};

} // namespace poplar

// The rows of a list of quarters have no room for metadata, so the list holds one for them all.
template <template <class, unsigned> class Direction, class T, unsigned A>
struct __emu::Elements<Direction<T, A>, std::enable_if_t<std::is_base_of_v<__emu::QuarterField, Direction<T, A>>>> {
  using type = WithMetadata<Span<typename EdgeOf<T, OutputElement>::type>>;
};
