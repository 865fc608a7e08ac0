/* Spends some milliseconds in a function whose name is the macro NAME. */
#ifndef NAME
#define NAME work
#endif

void NAME(void) {
  for (volatile int i = 0; i < 20000000; i++) continue;
}

int main(void) {
  NAME();
  return 0;
}
