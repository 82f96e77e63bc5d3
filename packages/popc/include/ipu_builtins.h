// The builtins of Graphcore's compiler, which every file gets.
#pragma once

#include <ipudef.h>

#ifdef __cplusplus
extern "C" {
#endif
unsigned __emu_tile(void);
unsigned __emu_worker(void);
unsigned long long __emu_clock(void);
unsigned __emu_random(void);
// Stands for an asm statement. Nothing defines it, so a vertex that reaches it is refused.
void __emu_assembly(void);
#ifdef __cplusplus
}
#endif

#define __EMU_BUILTIN static inline __attribute__((always_inline, overloadable))

// An instruction has a name for its types, and shares another with its forms for other types.
#define __EMU_INSTRUCTION(Result, name, overload, parameters, ...)              \
  __EMU_BUILTIN Result __builtin_ipu_##name parameters { return __VA_ARGS__; } \
  __EMU_BUILTIN Result __builtin_ipu_##overload parameters { return __VA_ARGS__; }

#include <emu/builtins/bits.h>
#include <emu/builtins/floats.h>
#include <emu/builtins/random.h>
#include <emu/builtins/registers.h>

#undef __EMU_INSTRUCTION
#undef __EMU_BUILTIN
