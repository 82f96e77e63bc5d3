// What the code that is generated for each vertex class uses to run the class.
#pragma once

#include <emu/fields.hpp>

extern "C" {
void __emu_begin_worker(unsigned worker);
void __emu_end_worker();
void __emu_end_workers();
void __emu_interleave_workers(void (*compute)(void *, unsigned), void *self);
[[noreturn]] void __emu_returned_false();
}

namespace __emu {

template <class V, class... Args> __attribute__((always_inline)) void call(V &self, Args... args) {
  if constexpr (std::is_void_v<decltype(self.compute(args...))>) self.compute(args...);
  else if (!self.compute(args...)) __emu_returned_false();
}

template <class V> __attribute__((always_inline)) void compute(void *self, unsigned worker) {
  if constexpr (kind<V> == multi) __emu::call(*static_cast<V *>(self), worker);
  else if constexpr (kind<V> != notAVertex) __emu::call(*static_cast<V *>(self));
}

// As in Poplar, no constructor runs: the graph gives every field its value.
template <class V, auto compute, auto... members> __attribute__((always_inline)) void run(bool waits) {
  if constexpr (kind<V> != notAVertex) {
    alignas(V) char storage[sizeof(V)];
    V &self = *reinterpret_cast<V *>(storage);
    unsigned loaded = 0, saved = 0;
    (load(self.*members, loaded++), ...);
    (loadMetadata(self.*members, loaded), ...);
    if constexpr (kind<V> != multi) {
      compute(storage, 0);
    } else if (waits) {
      __emu_interleave_workers(compute, storage);
    } else {
#pragma nounroll
      for (unsigned worker = 0; worker < poplar::MultiVertex::numWorkers(); ++worker) {
        __emu_begin_worker(worker);
        compute(storage, worker);
        __emu_end_worker();
      }
      __emu_end_workers();
    }
    (save(self.*members, saved++), ...);
  }
}

} // namespace __emu
