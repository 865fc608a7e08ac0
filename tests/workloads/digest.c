/* Work for the shop workload that lies in a shared library, with a static function and recursion. */
#include "digest.h"

#include <stddef.h>
#include <sys/mman.h>

enum { PAGE = 4096, STEPS = 20000 };

static unsigned digest_block(unsigned state) {
  for (int i = 0; i < STEPS; i++) state = state * 1664525 + 1013904223;
  return state;
}

/* NOLINTNEXTLINE(misc-no-recursion): a profile must count a recursive function once per sample. */
unsigned digest_tree(int depth) {
  unsigned below = depth > 0 ? digest_tree(depth - 1) : 0;
  return digest_block(below);
}

void digest_touch(int pages) {
  size_t size = (size_t)pages * PAGE;
  char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return;
  for (size_t at = 0; at < size; at += PAGE) memory[at] = 1;
  munmap(memory, size);
}
