/* Spends its time in places that are hard to unwind from: inlined code, a callback from libc, the vdso, a PLT, a frame
 * of variable size and a signal handler. */
#define _GNU_SOURCE 1  // NOLINT: libc's own name
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#include "inlined.h"

static volatile uint64_t sink;

__attribute__((noinline)) static void checksum(int rounds) { sink = stir(sink, rounds); }

__attribute__((noinline)) static int descend(int depth) {  // NOLINT(misc-no-recursion)
  volatile char room[16 + depth];
  room[depth] = (char)depth;
  if (depth) descend(depth - 1);
  checksum(2000);
  return room[depth];
}

static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

__attribute__((noinline)) static void sort_numbers(void) {
  static int numbers[400];
  for (int i = 0; i < 400; i++) numbers[i] = (int)(mix(sink + i) >> 40);
  qsort(numbers, 400, sizeof *numbers, compare);
  sink += numbers[0];
}

__attribute__((noinline)) static void read_clock(void) {
  struct timespec now;
  for (int i = 0; i < 300; i++) clock_gettime(CLOCK_MONOTONIC, &now);
  for (int i = 0; i < 5000; i++) sched_getcpu();
  sink += now.tv_nsec;
}

static void on_signal(int number) {
  checksum(5000);
  sink += number;
}

int main(int argc, char **argv) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
  for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 1; round > 0; round--) {
    descend(5);
    sort_numbers();
    read_clock();
    if (raise(SIGUSR1)) return 1;
  }
  return 0;
}
