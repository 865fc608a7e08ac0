/* Every way for an AArch64 function to treat its link register, in a program so short that an emulator can log each
 * instruction. It has no C library, and starts in `begin`. */
static volatile long sink;

__attribute__((noinline)) void leaf(void) { sink++; }

/* Its first path has no frame, and is taken in calls from itself. */
__attribute__((noinline)) long count(long depth) {  // NOLINT(misc-no-recursion)
  if (depth == 0) return sink;
  sink = count(depth - 1);
  return sink;
}

__attribute__((noinline)) void with_locals(void (*callback)(void)) {
  volatile long locals[80];
  locals[sink % 80] = 1;
  callback();
  sink += locals[sink % 2];
}

/* The compiler keeps other values in the link register here. */
__attribute__((noinline)) void with_scratch(void) {
  leaf();
#ifdef __aarch64__
  __asm__ volatile("mov x30, #1234\n nop" ::: "x30");
#endif
  sink++;
}

__attribute__((noinline)) void outer(void) {
  leaf();
  sink = count(4);
  with_locals(leaf);
  with_scratch();
  sink++;
}

void begin(void) {
  outer();
#ifdef __aarch64__
  __asm__ volatile("mov x0, #0\n mov x8, #93\n svc #0"); /* exit */
#endif
}
