// What the parts of the runtime share. abi.h is generated, from the engine's own constants.
#pragma once

#include "abi.h"
#include <stdint.h>

#define WORD(base, offset) (*(uint32_t *)((char *)(base) + (offset)))
#define IMPORT(name) __attribute__((import_module("env"), import_name(#name)))

// A thread's scratch holds the engine's header, the messages, this, and then the stack.
typedef struct {
  // The message that the running vertex is adding to, if it has printed.
  char *message;
  // How often the running vertex has read the clock.
  uint32_t ticks;
} Running;

#define RUNNING_OFFSET (BINARY_SCRATCH_messages + MESSAGE_BYTES)
#define STACK_OFFSET (RUNNING_OFFSET + 16)

// Threads share all memory, but each has its own WebAssembly globals.
static inline char *scratch(void) {
  char *address;
  __asm__ volatile("global.get __emu_scratch\nlocal.set %0" : "=r"(address));
  return address;
}

static inline Running *running(void) { return (Running *)(scratch() + RUNNING_OFFSET); }
static inline char *record(void) { return *(char **)(scratch() - CURRENT_RECORD_BEFORE_SCRATCH); }
