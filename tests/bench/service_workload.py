"""A C program whose profile looks like a large service: 3,000 functions, stacks 10-40 deep, skewed paths."""
import random

LAYERS, WIDTH, FIRST_BUSY_LAYER = 40, 75, 10

PROLOGUE = """\
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
typedef unsigned long u64;
static __thread u64 state = 88172645463325252ul;
volatile u64 sink;
static inline u64 roll(void) { state ^= state << 13; state ^= state >> 7; state ^= state << 17; return state; }
"""

EPILOGUE = """\
enum { WIDTH = sizeof roots / sizeof *roots, THREADS = 4 };
static double seconds;
static void *serve(void *seed) {
  state += (u64)seed;
  struct timespec t;
  do {
    for (int i = 0; i < 500; i++) roots[(roll() % WIDTH) * (roll() % WIDTH) / WIDTH]();
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
  } while (t.tv_sec + t.tv_nsec / 1e9 < seconds);
  return 0;
}
int main(int argc, char **argv) {
  pthread_t t[THREADS];
  seconds = atof(argv[1]) / THREADS;
  for (long i = 0; i < THREADS; i++) pthread_create(&t[i], 0, serve, (void *)i);
  for (int i = 0; i < THREADS; i++) pthread_join(t[i], 0);
}
"""


def function(chance: random.Random, layer: int, index: int) -> str:
    spin = f"for (int k = 0; k < {chance.randint(20, 200)}; k++) sink += k;"
    busy = layer >= FIRST_BUSY_LAYER
    body = spin if busy else ""
    if layer == LAYERS - 1 or (busy and chance.random() < 0.08):
        body += spin + (" getppid();" if chance.random() < 0.3 else "")
    else:
        hot, cold = (f"f_{layer + 1}_{chance.randrange(WIDTH)}()" for _ in range(2))
        body += f"if (roll() % 64) {hot}; else {cold}; sink++;"
    return f"__attribute__((noinline)) void f_{layer}_{index}(void) {{ {body} }}\n"


def source() -> str:
    """The program. Its argument is the seconds of CPU time to use."""
    chance = random.Random(7)
    functions = "".join(function(chance, layer, index) for layer in reversed(range(LAYERS)) for index in range(WIDTH))
    roots = ",".join(f"f_0_{index}" for index in range(WIDTH))
    return f"{PROLOGUE}{functions}void (*const roots[])(void) = {{{roots}}};\n{EPILOGUE}"
