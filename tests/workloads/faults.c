/* Touches a known number of new pages in each kind of memory, from a function for each. The argument is a file. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#define TOUCHES __attribute__((noinline, used))
#define PAGE_ALIGNED __attribute__((aligned(PAGE)))

enum { PAGE = 4096 };

static volatile char zeroed_table[40 * PAGE] PAGE_ALIGNED;
static volatile char filled_table[20 * PAGE] PAGE_ALIGNED = {1};

TOUCHES static void grow_heap(void) {
  for (int i = 0; i < 300; i++) ((volatile char *)malloc(2 * PAGE))[PAGE] = 1;
}

TOUCHES static void grow_by_mmap(void) {
  volatile char *block = malloc(501 * PAGE);
  for (int i = 1; i <= 500; i++) block[i * PAGE] = 1;
}

TOUCHES static void grow_stack(void) {
  volatile char frame[200 * PAGE];
  for (int i = 100; i-- > 0;) frame[i * PAGE] = 1;
}

TOUCHES static void write_variables(void) {
  for (int i = 0; i < 40; i++) zeroed_table[i * PAGE] = 1;
  for (int i = 0; i < 20; i++) filled_table[i * PAGE] = 1;
}

TOUCHES static void write_file(int fd) {
  volatile char *bytes = mmap(NULL, 30 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
  for (int i = 0; i < 30; i++) bytes[i * PAGE] = 1;
}

int main(int argc, char **argv) {
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  grow_heap();
  grow_by_mmap();
  grow_stack();
  write_variables();
  if (argc > 1) write_file(open(argv[1], O_RDONLY));
  return 0;
}
