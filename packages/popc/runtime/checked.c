// The runtime of a checked run. It lets the code use its own stack and static data, and asks the sanitizer about the rest.
#include "runtime.h"
#include <string.h>

IMPORT(enter) void hostEnter(char *record);
IMPORT(leave) void leaveVertex(void);
IMPORT(launch) void hostLaunch(void);
IMPORT(resume) void hostResume(unsigned launch);
IMPORT(join) void hostJoin(void);
IMPORT(sync) void hostSync(void);
IMPORT(halfOverflow) void noteHalfOverflow(double value);
IMPORT(mapEdges) void hostMapEdges(void);
IMPORT(pointerTo) uint32_t hostPointerTo(uint32_t field);
IMPORT(handshake) void hostHandshake(int kind, char *pointer, uint32_t bytes);
// These two return null if they refuse.
IMPORT(resolve) char *hostResolve(int site, int kind, char *pointer, uint32_t bytes, uint32_t align);
IMPORT(escape) char *hostEscape(int site, char *pointer);
IMPORT(copy) void hostCopy(int site, char *to, int toIsOwn, char *from, int fromIsOwn, uint32_t bytes);

// The user's line that ran last. The instrumented code sets it.
int __emu_site;

// A worker may wait within a library's header, which sets no line, so each keeps its own line meanwhile.
static int waitingSites[NUM_WORKERS];
static unsigned launches, runningLaunch;

extern char __global_base[], __data_end[];

#include "members.h"

static void enterVertex(char *record) {
  __emu_site = launches = numUnset = 0;
  hostEnter(record);
  hostMapEdges();
}

static void *visibleState(uint32_t field, uint64_t *words) { return expectMove(field, words); }

static void *visibleEdge(uint32_t field, uint64_t *words) {
  static uint64_t visible;
  visible = *words >> 32 << 32 | hostPointerTo(field);
  return expectMove(field, &visible);
}

void __emu_launch(void) {
  runningLaunch = launches++ % NUM_WORKERS;
  hostLaunch();
}

void __emu_resume(unsigned launch) {
  __emu_site = waitingSites[runningLaunch = launch];
  hostResume(launch);
}

void __emu_join(void) {
  waitingSites[runningLaunch] = __emu_site;
  hostJoin();
}

void __emu_sync(void) {
  launches = 0;
  hostSync();
}

static int isWithin(char *pointer, uint32_t bytes, char *begin, char *end) {
  const uint32_t offset = (uintptr_t)pointer - (uintptr_t)begin, size = (uintptr_t)end - (uintptr_t)begin;
  return offset <= size && bytes <= size - offset;
}

static int isOwn(char *pointer, uint32_t bytes) {
  return isWithin(pointer, bytes, scratch() + GUARD_OFFSET, scratch() + SCRATCH_BYTES) ||
         isWithin(pointer, bytes, __global_base, __data_end);
}

// A refused access goes to the far end of the stack's guard.
static char *zeros(uint32_t bytes) { return memset(scratch() + GUARD_OFFSET, 0, bytes); }

char *__emu_access(char *pointer, uint32_t bytes, uint32_t align, int kind) {
  if (isOwn(pointer, bytes)) {
    if (kind & POINTER_ACCESS_handshake) hostHandshake(kind, pointer, bytes);
    if (numUnset > 0) useMembers(pointer, bytes, kind);
    return pointer;
  }
  char *const real = hostResolve(__emu_site, kind, pointer, bytes, align);
  return real ? real : zeros(bytes);
}

char *__emu_escape(char *pointer) {
  // The C library may write what it is given.
  useMembers(pointer, 1, POINTER_ACCESS_write);
  if (!pointer || isOwn(pointer, 0)) return pointer;
  char *const real = hostEscape(__emu_site, pointer);
  return real ? real : zeros(sizeof(uint64_t));
}

void __emu_copy(char *to, char *from, uint32_t bytes) {
  if (moveField(to, from, bytes)) return;
  copyMembers(to, from, bytes);
  const int toIsOwn = isOwn(to, bytes), fromIsOwn = isOwn(from, bytes);
  if (toIsOwn && fromIsOwn) memmove(to, from, bytes);
  else if (bytes > 0) hostCopy(__emu_site, to, toIsOwn, from, fromIsOwn, bytes);
}

void __emu_fill(char *to, char value, uint32_t bytes) {
  useMembers(to, bytes, POINTER_ACCESS_write);
  char *const real = bytes == 0 || isOwn(to, bytes) ? to : hostResolve(__emu_site, POINTER_ACCESS_write, to, bytes, 1);
  if (real) memset(real, value, bytes);
}

#include "vertices.h"

#include "half.h"
#include "messages.h"
