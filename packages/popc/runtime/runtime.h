// What the parts of the runtime share. abi.h is generated, from the engine's own constants.
#pragma once

#include "abi.h"
#include <stdint.h>

#define WORD(base, offset) (*(uint32_t *)((char *)(base) + (offset)))
#define LONG_WORD(base, offset) (*(uint64_t *)((char *)(base) + (offset)))
#define IMPORT(name) __attribute__((import_module("env"), import_name(#name)))

// Threads share all memory, but each has its own WebAssembly globals. src/hooks.ts uses the first four.
#define PER_THREAD __attribute__((address_space(1)))

// The running worker's tile cycles since the start of its vertex, and the most that maxVertexCycles allows.
uint64_t PER_THREAD __emu_count, __emu_limit;
// The count past which another worker is behind the running one.
uint64_t PER_THREAD __emu_until;
// The user's last call of a function that may fail with no line of its own.
uint32_t PER_THREAD __emu_line;
uintptr_t PER_THREAD __emu_scratch;

// A worker that takes turns with others.
typedef struct {
  // Null for a worker of a MultiVertex.
  char *record;
  // The handle of its coroutine is null until that has started.
  char *frame, *handle;
  uint64_t count;
  // The worker's count at the first, and at the last two, of its reports from a loop in which it waits.
  uint64_t waitingSince, reportBefore, lastReport;
  uint32_t line;
  uint8_t isLive, isPinned;
} Worker;

// A thread's scratch holds the engine's header, the messages, this, a guard, and then the stack.
typedef struct {
  // The last message, if it is printed text.
  char *message;
  // Coroutines' frames fill the stack from the far end.
  char *stackLimit;
  // The number of the running worker on its tile.
  uint32_t worker;
  // The count of the vertex's slowest worker so far.
  uint64_t slowest;
  // Whether `workers` are in use, and the count of the last of them to finish.
  uint8_t areTakingTurns;
  uint64_t lastFinish;
  Worker workers[NUM_WORKERS];
} Running;

#define RUNNING_OFFSET (BINARY_SCRATCH_messages + MESSAGE_BYTES)
#define GUARD_OFFSET (RUNNING_OFFSET + 1024)
_Static_assert(RUNNING_OFFSET + sizeof(Running) <= GUARD_OFFSET, "Running must end before the guard");

static inline char *scratch(void) { return (char *)__emu_scratch; }
static inline Running *running(void) { return (Running *)(scratch() + RUNNING_OFFSET); }
static inline char **currentRecord(void) { return (char **)(scratch() - CURRENT_RECORD_BEFORE_SCRATCH); }
static inline char *record(void) { return *currentRecord(); }

// Ends the run with a message, whose parts end with a null pointer, and with a site or 0.
_Noreturn static void fail(uint32_t site, const char *const *parts);
#define FAIL(site, ...) fail(site, (const char *[]){__VA_ARGS__, 0})
// A number as a part of such a message.
static const char *digitsOf(uint64_t number, char *room);
#define DIGITS(number) digitsOf(number, (char[24]){0})
