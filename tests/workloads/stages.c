/* Fixed work in several functions. -DPARSE_WORK=N makes one of them slower. */
#include <stdint.h>

#ifndef PARSE_WORK
#define PARSE_WORK 1
#endif

static volatile uint64_t sink;

#define STAGE(name, work)                                           \
  __attribute__((noinline)) static void name(void) {                \
    uint64_t value = sink;                                          \
    for (int i = 0; i < 3000 * (work); i++) {                       \
      value = (value ^ value >> 7) * 0x9e3779b97f4a7c15 + __LINE__; \
    }                                                               \
    sink = value;                                                   \
  }

STAGE(accept_call, 1)
STAGE(parse, PARSE_WORK)
STAGE(plan, 2)
STAGE(execute, 4)
STAGE(reply, 1)

int main(void) {
  for (int round = 0; round < 6000; round++) {
    accept_call();
    parse();
    plan();
    execute();
    reply();
  }
  return 0;
}
