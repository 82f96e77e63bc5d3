// Moves a vertex's fields between the engine's record and the C++ object.
#pragma once

#include <emu/describe.hpp>

extern "C" {
// The two words of a field, in the record of the vertex that is running.
unsigned long long __emu_state(unsigned field);
unsigned long long __emu_edge(unsigned field);
void __emu_set_state(unsigned field, unsigned long long words);
}

namespace __emu {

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

} // namespace __emu
