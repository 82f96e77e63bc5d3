// The runtime of an unchecked run.
#include "runtime.h"

static void enterVertex(char *record) {}
static void leaveVertex(void) {}
static void noteHalfOverflow(double value) {}
static void *visibleState(uint32_t field, uint64_t *words) { return words; }
static void *visibleEdge(uint32_t field, uint64_t *words) { return words; }

void __emu_launch(void) {}
void __emu_resume(unsigned launch) {}
void __emu_join(void) {}
void __emu_sync(void) {}

#include "vertices.h"

#include "half.h"
#include "messages.h"
