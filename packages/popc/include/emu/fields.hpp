// Moves a vertex's fields between the engine's record and the C++ object.
#pragma once

#include <emu/describe.hpp>

extern "C" {
// The two words of a field of the vertex that is running. Each result is for one memcpy, from which a checked run
// learns where the member lies. Passing its address instead would keep the optimiser from holding it in a register.
void *__emu_state(unsigned field);
void *__emu_edge(unsigned field);
}

namespace __emu {

template <class T> constexpr bool isValue = field<T>.access == state && field<T>.form == scalar;

template <class T> void load(T &member, unsigned index) {
  constexpr unsigned bytes = isValue<T> ? sizeof(T) : sizeof(Span<char>);
  if constexpr (field<T>.type >= 0)
    __builtin_memcpy((void *)__builtin_addressof(member), isValue<T> ? __emu_state(index) : __emu_edge(index), bytes);
}

// The metadata of each edge of quarters is a field of its own, after all the members.
template <class T> void loadMetadata(T &member, unsigned &index) {
  if constexpr (std::is_base_of_v<QuarterField, T>)
    __builtin_memcpy((void *)&member.metadata, __emu_edge(index++), sizeof member.metadata);
}

// State that a vertex assigns is still there the next time that it runs.
template <class T> void save(T &member, unsigned index) {
  if constexpr (field<T>.type >= 0 && isValue<T> && !std::is_const_v<T>)
    __builtin_memcpy(__emu_state(index), (const void *)&member, sizeof(T));
}

} // namespace __emu
