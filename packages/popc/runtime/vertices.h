// Runs a table of vertices, counts their cycles, and answers what they ask about themselves.
#include "limits.h"

#include "turns.h"

#define DECLARE(entry, ...) void __emu_vertex_##entry(void);
#define DESCRIBE(entry, ...) {__emu_vertex_##entry, __VA_ARGS__},
VERTICES(DECLARE)
typedef struct {
  void (*run)(void);
  uint32_t recordBytes;
  // Whether the vertex has one worker, and whether such vertices on one tile wait for each other.
  uint8_t isPlain, waits;
} VertexType;
static const VertexType vertices[] = {VERTICES(DESCRIBE)};

void __wasm_call_ctors(void);

static char *contextOf(char *record) { return *(char **)(record + RECORD_context); }

// A plain vertex's cycles are its worker's, and any other's are the tile's.
static void storeCount(const VertexType *type, uint64_t count) {
  if (type->isPlain) count = (count + NUM_WORKERS / 2) / NUM_WORKERS;
  if (count >= LONG_COUNT_from) count = LONG_COUNT_from + count / LONG_COUNT_unit;
  WORD(record(), RECORD_cycles) = count > UINT32_MAX ? UINT32_MAX : count;
}

static void runInOrder(const VertexType *type, char *at, char *end) {
  char *tile = 0;
  for (unsigned onTile = 0; at < end; at += type->recordBytes) {
    onTile = contextOf(at) == tile && type->isPlain && onTile + 1 < NUM_WORKERS ? onTile + 1 : 0;
    tile = contextOf(at);
    *currentRecord() = at;
    running()->worker = onTile;
    __emu_count = COSTS_enterVertex * NUM_WORKERS;
    __emu_line = 0;
    enterVertex(at);
    type->run();
    leaveVertex();
    storeCount(type, __emu_count);
  }
}

// Code with static variables is given one tile's vertices at a time. A worker that finishes one starts the next.
static void runInTurns(const VertexType *type, char *at, char *end) {
  uint64_t starts[NUM_WORKERS] = {0};
  const uint64_t limit = __emu_limit;
  beginTurns();
  for (;;) {
    for (unsigned i = 0; i < NUM_WORKERS && at < end; ++i) {
      Worker *const idle = &running()->workers[i];
      if (idle->isLive) continue;
      starts[i] = idle->count;
      *idle = (Worker){.record = at, .frame = idle->frame, .count = starts[i] + COSTS_enterVertex * NUM_WORKERS, .isLive = 1};
      at += type->recordBytes;
    }
    Worker *const worker = nextTurn();
    if (!worker) break;
    const uint64_t start = starts[running()->worker];
    __emu_limit = limit + start;
    enterVertex(*currentRecord() = worker->record);
    if (worker->handle) __emu_continue(worker->handle);
    else type->run();
    leaveVertex();
    endTurn(worker);
    storeCount(type, __emu_count - start);
  }
  endTurns();
}

__attribute__((noinline)) static void runTable(char *records, uint32_t count, int entry) {
  running()->message = 0;
  endTurns();
  *currentRecord() = records;
  __emu_count = __emu_line = 0;
  __emu_limit = entry == INITIALISE ? UINT64_MAX : LONG_WORD(scratch(), BINARY_SCRATCH_maxCycles);
  if (entry == INITIALISE) return __wasm_call_ctors();
  const VertexType *const type = &vertices[entry];
  (type->isPlain && type->waits ? runInTurns : runInOrder)(type, records, records + count * type->recordBytes);
}

__attribute__((export_name("run"))) void __emu_run(char *records, uint32_t count, char *own, int entry) {
  __emu_scratch = (uintptr_t)own;
  MOVE_STACK(stackTop());
  runTable(records, count, entry);
}

// A MultiVertex's workers start together, and the vertex takes as long as the slowest.
enum { WORKERS_START = (COSTS_enterVertex + COSTS_launchWorkers) * NUM_WORKERS };

void __emu_begin_worker(unsigned worker) {
  if (worker == 0) running()->slowest = 0;
  running()->worker = worker;
  __emu_count = WORKERS_START;
  __emu_launch();
}

void __emu_end_worker(void) {
  if (__emu_count > running()->slowest) running()->slowest = __emu_count;
  __emu_join();
}

void __emu_end_workers(void) {
  __emu_count = running()->slowest;
  __emu_sync();
}

void __emu_interleave_workers(void (*compute)(void *, unsigned), void *self) {
  beginTurns();
  for (unsigned i = 0; i < NUM_WORKERS; ++i) {
    __emu_begin_worker(i);
    running()->workers[i] = (Worker){.count = __emu_count, .isLive = 1};
    __emu_end_worker();
  }
  for (Worker *worker; (worker = nextTurn());) {
    __emu_resume(running()->worker);
    if (worker->handle) __emu_continue(worker->handle);
    else compute(self, running()->worker);
    endTurn(worker);
    __emu_end_worker();
  }
  endTurns();
  __emu_end_workers();
}

static uint64_t *slot(uint32_t field) { return (uint64_t *)(record() + RECORD_fields + field * RECORD_bytesPerField); }
static char *tileContext(void) { return contextOf(record()); }

void *__emu_state(uint32_t field) { return visibleState(field, slot(field)); }
void *__emu_edge(uint32_t field) { return visibleEdge(field, slot(field)); }

uint32_t __emu_tile(void) { return WORD(tileContext(), TILE_CONTEXT_tile); }
uint32_t __emu_worker(void) { return running()->worker; }
uint64_t __emu_clock(void) { return LONG_WORD(scratch(), BINARY_SCRATCH_clock) + __emu_count; }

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
