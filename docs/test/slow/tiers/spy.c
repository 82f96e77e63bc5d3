// Wraps a kernel's entry, and logs each thread that calls it.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#undef run

void kernel(void *, int, int, int, int);

void run(void *memory, int records, int count, int first, int second) {
  static __thread int isLogged;
  if (!isLogged++) {
    FILE *log = fopen(getenv("SPY_LOG"), "a");
    fprintf(log, "ran on %lx\n", (unsigned long)pthread_self());
    fclose(log);
  }
  kernel(memory, records, count, first, second);
}
