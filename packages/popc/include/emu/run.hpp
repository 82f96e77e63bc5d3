// What the code that is generated for each vertex class uses to run the class.
#pragma once

#include <emu/fields.hpp>

extern "C" {
void __emu_launch();
void __emu_join();
void __emu_sync();
[[noreturn]] void __emu_returned_false();
}

namespace __emu {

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
    (loadMetadata(self.*members, loaded), ...);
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
