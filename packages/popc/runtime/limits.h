// Stops a vertex that runs out of stack or of time.

__asm__(".globaltype __stack_pointer, i32");

static inline char *stackTop(void) { return scratch() + SCRATCH_BYTES; }

// Only a function with no frame of its own can move the stack.
#define MOVE_STACK(to) __asm__ volatile("local.get %0\nglobal.set __stack_pointer" : : "r"(to))

_Noreturn __attribute__((noinline)) static void overflowStack(uint32_t site) {
  FAIL(site ?: __emu_line, "stack overflow: it needs more than the ", DIGITS(STACK_BYTES), " bytes of stack that a vertex has");
}

// The caller has made its frame, and has not yet written there.
void __emu_check_stack(uint32_t site) {
  char *pointer;
  __asm__ volatile("global.get __stack_pointer\nlocal.set %0" : "=r"(pointer));
  // A huge frame may have wrapped around.
  if (pointer >= running()->stackLimit && pointer <= stackTop()) return;
  MOVE_STACK(stackTop());
  overflowStack(site);
}

_Noreturn void __emu_too_long(uint32_t site) {
  FAIL(site ?: __emu_line, "it ran for more than maxVertexCycles, ", DIGITS(__emu_limit), " tile cycles");
}
