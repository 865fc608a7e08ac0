/* A workload of three processes with three threads each: the parent, a child that is only forked,
 * and a child that execs. Build it without optimisation, so that every function keeps its frame.
 *
 * Usage: shop ROUNDS */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "digest.h"

enum { STEPS = 30000, PAGES = 16, DEPTH = 3 };

static long rounds;

static unsigned price_order(void) {
  unsigned total = 0;
  for (unsigned i = 0; i < STEPS; i++) total += i * i;
  return total;
}

static void *take_orders(void *unused) {
  for (long i = 0; i < rounds; i++) {
    price_order();
    digest_touch(PAGES);
  }
  return unused;
}

static void *audit_orders(void *unused) {
  for (long i = 0; i < rounds; i++) {
    price_order();
    digest_tree(DEPTH);
  }
  return unused;
}

static int run_threads(void) {
  pthread_t taker;
  pthread_t auditor;
  if (pthread_create(&taker, NULL, take_orders, NULL)) return 1;
  if (pthread_create(&auditor, NULL, audit_orders, NULL)) return 1;
  audit_orders(NULL);
  return pthread_join(taker, NULL) || pthread_join(auditor, NULL);
}

int main(int argc, char **argv) {
  if (argc < 2) return 2;
  rounds = strtol(argv[1], NULL, 10);
  if (argc > 2 || fork() == 0) return run_threads();
  if (fork() == 0) return execl(argv[0], argv[0], argv[1], "child", (char *)NULL);
  int failed = run_threads();
  for (int status = 0; wait(&status) > 0;) failed |= status != 0;
  return failed;
}
