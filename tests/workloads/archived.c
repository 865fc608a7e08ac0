/* With LIBRARY, a library that needs no loader. Without, a program that maps it from an archive and calls it:
 * ARCHIVE OFFSET ENTRY. */
#ifdef LIBRARY

static void inner(void) {
  for (volatile int i = 0; i < 20000000; i++) continue;
}

void outer(void) { inner(); }

#else

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

int main(int argc, char **argv) {
  if (argc != 4) return 1;
  size_t entry = strtoul(argv[3], NULL, 10);
  char *base =
      mmap(NULL, entry + 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, open(argv[1], O_RDONLY), strtol(argv[2], NULL, 10));
  if (base == MAP_FAILED) return 1;
  ((void (*)(void))(base + entry))();
  return 0;
}

#endif
