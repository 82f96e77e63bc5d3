// Runs workers that wait for each other. Each is a coroutine, and the one whose clock is furthest behind runs next.

// Defined with the coroutines, if there are any.
__attribute__((weak)) void __emu_continue(char *handle);

static inline Worker *runningWorker(void) { return &running()->workers[running()->worker]; }

static void beginTurns(void) {
  running()->areTakingTurns = 1;
  running()->lastFinish = 0;
  for (unsigned i = 0; i < NUM_WORKERS; ++i) running()->workers[i] = (Worker){0};
}

static void endTurns(void) {
  running()->areTakingTurns = 0;
  running()->stackLimit = stackTop() - STACK_BYTES;
  __emu_until = UINT64_MAX;
}

// Gives the turn to the live worker that is furthest behind, and returns that worker, or null.
static Worker *nextTurn(void) {
  Worker *const workers = running()->workers, *next = 0;
  uint64_t second = UINT64_MAX;
  for (Worker *each = workers; each < workers + NUM_WORKERS; ++each) {
    if (!each->isLive) continue;
    if (next && each->count >= next->count) second = each->count < second ? each->count : second;
    else second = next ? next->count : second, next = each;
  }
  if (!next) return 0;
  running()->worker = next - workers;
  next->isPinned = 0;
  __emu_count = next->count;
  __emu_line = next->line;
  __emu_until = second;
  return next;
}

static void endTurn(Worker *worker) {
  worker->count = __emu_count;
  worker->line = __emu_line;
}

// A worker's coroutines are all of one function, so a frame serves the next as well.
char *__emu_frame(uint32_t bytes, uint32_t align) {
  Worker *const worker = runningWorker();
  if (worker->frame) return worker->frame;
  // The rest of the stack holds any one frame that the compiler allows.
  if (bytes + align > STACK_BYTES / 2 / NUM_WORKERS) overflowStack(0);
  worker->frame = __builtin_align_up(running()->stackLimit, align);
  running()->stackLimit = worker->frame + bytes;
  return worker->frame;
}

void __emu_started(char *handle) { runningWorker()->handle = handle; }

void __emu_finished(void) {
  runningWorker()->isLive = 0;
  if (__emu_count > running()->lastFinish) running()->lastFinish = __emu_count;
}

// Only code that could not be made part of its coroutine calls this function.
void __emu_yield(void) { runningWorker()->isPinned = 1; }

_Noreturn static void waitForEver(uint32_t site) { FAIL(site, "it waits for ever, in a loop that nothing can end"); }

// A loop that only waits has gone on for many more turns. No worker can end such a loop but by leaving its own, so
// all wait for ever once each has gone from one report to the next, after the last of them came to its loop.
void __emu_still_waiting(uint32_t site, int isFirst) {
  site = site ?: __emu_line;
  if (!running()->areTakingTurns) waitForEver(site);
  Worker *const workers = running()->workers, *const self = runningWorker();
  if (self->isPinned)
    FAIL(site, "worker ", DIGITS(running()->worker), " waits where it cannot let the others run: within recursion, ",
         "a call through a pointer, or a function with a variable-length array");
  self->reportBefore = isFirst ? 0 : self->lastReport;
  self->lastReport = __emu_count;
  if (isFirst) self->waitingSince = __emu_count;

  uint64_t lastChange = running()->lastFinish, firstProof = UINT64_MAX;
  unsigned waiting = 0;
  for (Worker *each = workers; each < workers + NUM_WORKERS; ++each) {
    if (!each->isLive) continue;
    ++waiting;
    if (each->waitingSince > lastChange) lastChange = each->waitingSince;
    if (each->reportBefore < firstProof) firstProof = each->reportBefore;
  }
  if (firstProof < lastChange) return;
  if (waiting == NUM_WORKERS) FAIL(site, "deadlock: all ", DIGITS(waiting), " workers wait for ever, worker ", DIGITS(running()->worker), " in this loop");
  if (self->record) waitForEver(site);
  FAIL(site, "deadlock: worker ", DIGITS(running()->worker), " waits for ever in this loop, and every other has finished or waits too");
}
