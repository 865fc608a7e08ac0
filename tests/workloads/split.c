/* With -fpartial-inlining, GCC moves the loop of `churn` into churn.part.0. */
#include <stdio.h>

volatile unsigned sink;

void churn(unsigned rounds) {
  if (__builtin_expect(!rounds, 1)) return;
  for (unsigned i = 0; i < rounds; i++) sink = sink * 31 + i;
  for (int i = 0; i < 3; i++) {
    if (sink == 1) printf("%u %u\n", sink, rounds);
    if (sink == 2) printf("%u %d\n", sink, i);
    if (sink == 3) printf("%u %d %u\n", sink, i, rounds);
  }
}

int main(int count, char **arguments) {
  (void)arguments;
  churn((unsigned)count * 30000000);
  churn((unsigned)count * 20000000);
  return 0;
}
