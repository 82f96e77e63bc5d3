// Runs a table of vertices, and answers what they ask about themselves.

__asm__(".globaltype __stack_pointer, i32\n"
        ".globaltype __emu_scratch, i32\n"
        "__emu_scratch:\n");

#define DECLARE(entry, bytes) void __emu_vertex_##entry(void);
#define DESCRIBE(entry, bytes) {__emu_vertex_##entry, bytes},
VERTICES(DECLARE)
static const struct {
  void (*run)(void);
  uint32_t recordBytes;
} vertices[] = {VERTICES(DESCRIBE)};

void __wasm_call_ctors(void);

__attribute__((noinline)) static void runTable(char *records, uint32_t count, int entry) {
  for (char *at = records; count > 0; --count, at += vertices[entry].recordBytes) {
    *(char **)(scratch() - CURRENT_RECORD_BEFORE_SCRATCH) = at;
    *running() = (Running){0};
    if (entry == INITIALISE) return __wasm_call_ctors();
    enterVertex(at);
    vertices[entry].run();
    leaveVertex();
  }
}

// It has no frame of its own, so it can move the stack.
__attribute__((export_name("run"))) void __emu_run(char *records, uint32_t count, char *own, int entry) {
  __asm__ volatile("local.get %0\nglobal.set __emu_scratch" : : "r"(own));
  __asm__ volatile("local.get %0\nglobal.set __stack_pointer" : : "r"(own + SCRATCH_BYTES));
  runTable(records, count, entry);
}

static uint64_t *slot(uint32_t field) { return (uint64_t *)(record() + RECORD_fields + field * RECORD_bytesPerField); }
static char *tileContext(void) { return *(char **)(record() + RECORD_context); }

void *__emu_state(uint32_t field) { return visibleState(field, slot(field)); }
void *__emu_edge(uint32_t field) { return visibleEdge(field, slot(field)); }

uint32_t __emu_tile(void) { return WORD(tileContext(), TILE_CONTEXT_tile); }

// Cycles are estimated for whole vertices. Within one, each reading is a worker's turn later than the last.
uint64_t __emu_clock(void) { return *(uint64_t *)(scratch() + BINARY_SCRATCH_clock) + NUM_WORKERS * running()->ticks++; }

// The tile's generator, which library kernels and TypeScript vertices share.
static uint32_t scramble(uint32_t x) {
  x = (x ^ x >> 16) * 0x85ebca6b;
  x = (x ^ x >> 13) * 0xc2b2ae35;
  return x ^ x >> 16;
}

uint32_t __emu_random(void) {
  char *tile = tileContext();
  return scramble(scramble(WORD(tile, TILE_CONTEXT_counter)++ ^ WORD(tile, TILE_CONTEXT_key)) + WORD(tile, TILE_CONTEXT_key + 4));
}
