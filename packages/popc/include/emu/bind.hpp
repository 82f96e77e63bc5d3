// What the code that is generated for each vertex class uses: to describe the class, and to run it.
#pragma once

extern "C" {
// The two words of a field, in the record of the vertex that is running.
unsigned long long __emu_state(unsigned field);
unsigned long long __emu_edge(unsigned field);
void __emu_set_state(unsigned field, unsigned long long words);
void __emu_launch();
void __emu_join();
void __emu_sync();
[[noreturn]] void __emu_returned_false();
}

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
                   long, unsigned long, long long, unsigned long long, half, float>();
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

template <class T> constexpr bool isValue = field<T>.access == state && field<T>.form == scalar;

template <class T> void load(T &member, unsigned index) {
  if constexpr (field<T>.type >= 0) {
    const unsigned long long words = isValue<T> ? __emu_state(index) : __emu_edge(index);
    __builtin_memcpy((void *)__builtin_addressof(member), &words, sizeof(T));
  }
}

// State that a vertex assigns is still there the next time that it runs.
template <class T> void save(T &member, unsigned index) {
  if constexpr (field<T>.type >= 0 && isValue<T> && !std::is_const_v<T>) {
    unsigned long long words = 0;
    __builtin_memcpy(&words, (const void *)&member, sizeof(T));
    __emu_set_state(index, words);
  }
}

template <class V, class... Args> void compute(V &self, Args... args) {
  if constexpr (std::is_void_v<decltype(self.compute(args...))>) self.compute(args...);
  else if (!self.compute(args...)) __emu_returned_false();
}

// As in Poplar, no constructor runs: the graph gives every field its value.
template <class V, auto... members> void run() {
  if constexpr (kind<V> != notAVertex) {
    alignas(V) char storage[sizeof(V)];
    V &self = *reinterpret_cast<V *>(storage);
    unsigned loaded = 0, saved = 0;
    (load(self.*members, loaded++), ...);
    if constexpr (kind<V> == multi) {
#pragma nounroll
      for (unsigned worker = 0; worker < poplar::MultiVertex::numWorkers(); ++worker) {
        __emu_launch();
        compute(self, worker);
        __emu_join();
      }
      __emu_sync();
    } else {
      compute(self);
    }
    (save(self.*members, saved++), ...);
  }
}

} // namespace __emu
