// What a generated body is made of.
#pragma once

#include "codecs.hpp"

namespace emu {

template <typename Result>
Result call(const char *name, const Caller &caller, std::initializer_list<Argument> arguments) {
  const Value result = callAndWait({name, caller, arguments});
  if constexpr (!std::is_void_v<Result>)
    return read<Result>(result);
}

template <typename Result>
Result defer(const char *name, const Caller &caller, std::initializer_list<Argument> arguments) {
  if constexpr (std::is_void_v<Result>)
    callOrDefer({name, caller, arguments}, false);
  else
    return Result(Slot::take(callOrDefer({name, caller, arguments}, true)));
}

template <typename Result, typename Owner>
Result cached(const Owner &owner, const char *name, const Caller &caller,
              std::initializer_list<Argument> arguments) {
  using Answer = std::decay_t<Result>;
  const auto readAnswer = [](const Value &value) -> std::shared_ptr<void> {
    return std::make_shared<Answer>(read<Answer>(value));
  };
  if constexpr (std::is_base_of_v<Remote, Owner>)
    return *static_cast<Answer *>(callOnce({name, caller, arguments}, owner, readAnswer));
  else
    return *static_cast<Answer *>(callOnce({name, caller, arguments}, Remote(), readAnswer));
}

/// An argument that is a reference or a pointer to a variable, which the call may change.
template <typename T> Argument inOut(T &value) {
  constexpr bool isObject = std::is_base_of_v<Remote, T> && !std::is_same_v<T, poplar::Tensor>;
  if constexpr (std::is_base_of_v<poplar::program::Program, T>) {
    // Copies of a program share its object until one of them changes.
    if (!Slot::of(value) || Slot::of(value)->references > 1)
      value = defer<T>("poplar::program::Program.copy", Caller::unknown(), {in(value)});
    return in(value);
  } else if constexpr (isObject || std::is_base_of_v<std::ios_base, T>)
    return in(value);
  else {
    // The server changes a list or a record in place. Anything else needs a cell.
    const auto writeValue = [](Writer &out, const void *at) {
      if constexpr (std::is_scalar_v<T> || std::is_same_v<T, poplar::Tensor>)
        out.named("emu::Cell");
      write(out, *static_cast<const T *>(at));
    };
    return {&value, writeValue,
            [](const Value &result, void *at) { *static_cast<T *>(at) = read<T>(result); }};
  }
}

template <typename T> Argument inOut(T *&pointer) {
  if constexpr (std::is_void_v<T> || std::is_const_v<T>)
    return in(pointer);
  else
    return pointer ? inOut(*pointer) : in(pointer);
}

} // namespace emu
