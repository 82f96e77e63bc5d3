// Workers that wait for each other. A comment names each line that a test expects in a message.
#include <poplar/Vertex.hpp>
#include <print.h>

using namespace poplar;

struct Workers : MultiVertex {
  InOut<Vector<unsigned>> flags, data;
};

// Counts up, so that the barrier can be met many times.
static void meet(volatile unsigned *flags, unsigned me) {
  const unsigned round = flags[me] + 1;
  flags[me] = round;
  for (unsigned other = 0; other < 6; ++other)
    while (flags[other] < round) {} // meet
}

// Each round, every worker takes its neighbour's value. The workers' shares of work are far from equal.
struct Rotate : Workers {
  void compute(unsigned me) {
    for (unsigned round = 0; round < 8; ++round) {
      unsigned value = data[(me + 1) % 6];
      for (volatile unsigned i = 0; i < 3000 * me; i = i + 1) {}
      meet(&flags[0], me);
      data[me] = value + 1;
      meet(&flags[0], me);
    }
  }
};

// The last worker goes first.
struct Chain : Workers {
  __attribute__((noinline)) bool isSet(unsigned who) { return *(volatile unsigned *)&flags[who]; }

  void compute(unsigned me) {
    unsigned spins = 0;
    while (me < 5 && !isSet(me + 1)) ++spins;
    data[me] = me < 5 ? data[me + 1] * 2 + (spins > 0) : 1;
    printf("%u", me);
    *(volatile unsigned *)&flags[me] = 1;
  }
};

static volatile unsigned arrivals[6];

struct InStatics : Workers {
  void compute(unsigned me) {
    flags[me] = me * me;
    for (bool all = false; !all;) {
      arrivals[me] = 1;
      asm volatile("" ::: "memory");
      all = true;
      for (auto &arrived : arrivals) all &= arrived;
    }
    data[me] = flags[5 - me];
  }
};

struct GivesUp : Workers {
  void compute(unsigned me) {
    unsigned tries = 0;
    while (tries < 50000 && !*(volatile unsigned *)&flags[0]) ++tries;
    data[me] = tries;
  }
};

struct WaitsWithATimeout : Workers {
  void compute(unsigned me) {
    volatile unsigned *flag = &flags[0];
    if (me == 5) *flag = data[me] / data[me];
    unsigned tries = 50000;
    while (!*flag && --tries) {}
    data[me] = tries > 0;
  }
};

// Its loop has no state but in memory, and goes on for long.
struct ClearsOneByOne : Workers {
  void compute(unsigned me) {
    volatile bool marks[5000];
    for (auto &mark : marks) mark = true;
    for (unsigned first = 0; me == 0 && first < 5000;) {
      for (first = 0; first < 5000 && !marks[first];) first += first < 4900 && !marks[first + 63] ? 64 : 1;
      if (first < 5000) marks[first] = false;
    }
    data[me] = marks[4999] == (me > 0);
  }
};

struct WaitsForTheClock : Workers {
  void compute(unsigned me) {
    const unsigned start = __builtin_ipu_get_scount_l();
    while (__builtin_ipu_get_scount_l() - start < 500000) {}
    data[me] = 1;
  }
};

struct WritesAfterTheBarrier : Workers {
  unsigned sum;

  void compute(unsigned me) {
    meet(&flags[0], me);
    data[0] = me; // race
  }
};

struct AllWait : Workers {
  void compute(unsigned me) {
    volatile unsigned *seen = &flags[0];
    unsigned spins = 0;
    while (!seen[(me + 1) % 6]) ++spins; // all wait
    seen[me] = 1;
    data[me] = spins;
  }
};

struct OneRoundTooMany : Workers {
  void compute(unsigned me) {
    for (unsigned round = 0; round < data[0] + (me == 0); ++round) meet(&flags[0], me);
  }
};

struct KeepsTheLock : Workers {
  void compute(unsigned me) {
    while (!__sync_bool_compare_and_swap(&flags[0], 0, 1)) {} // lock
  }
};

struct OneWaits : Workers {
  void compute(unsigned me) {
    if (me == 2)
      while (!*(volatile unsigned *)&flags[0]) {} // one waits
  }
};

struct WaitsInRecursion : Workers {
  unsigned down(unsigned depth) {
    if (depth > 0) return down(depth - 1) * down(depth - 1) + 1;
    while (!*(volatile unsigned *)&flags[5]) {} // pinned
    return 1;
  }

  void compute(unsigned me) {
    if (me == 5) {
      for (volatile unsigned i = 0; i < 100; i = i + 1) {}
      *(volatile unsigned *)&flags[5] = 1;
    } else data[me] = down(data[me] % 2 + 2);
  }
};

struct Alone : Vertex {
  InOut<Vector<unsigned>> flags, data;

  void compute() {
    while (!*(volatile unsigned *)&flags[0]) {} // alone
  }
};

static volatile unsigned served;

// Separate vertices of one tile, which go in the order of their tickets.
struct Queue : Vertex {
  unsigned ticket;
  Output<unsigned> out;

  void compute() {
    while (served != ticket) {}
    *out = 10 * served;
    served = ticket + 1;
  }
};
