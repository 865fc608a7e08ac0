/* Two threads serve requests. Each maps memory, which contends for a kernel lock, and every fourth writes to a disk. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { REQUESTS = 24, SIZE = 256 << 10, BLOCK = 4096 };
static int file;

/* Calls itself twice, so that its calls nest three deep. */
__attribute__((noipa)) long parse(int depth) {
  volatile long sum = 0;
  for (int i = 0; i < 20000; i++) sum += i;
  return depth < 2 ? sum + parse(depth + 1) : sum;
}

__attribute__((noipa)) void handle_request(long id) {
  for (int i = 0; i < 4; i++) {
    char *memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (id % 4 == 0 && i == 0 && pwrite(file, memory, BLOCK, id * BLOCK) != BLOCK) abort();
    munmap(memory, SIZE);
  }
  parse(0);
}

static void *serve(void *first) {
  for (long id = (long)first; id < (long)first + REQUESTS; id++) handle_request(id);
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t other;
  if (argc != 2 || (file = open(argv[1], O_WRONLY | O_CREAT | O_DIRECT, 0600)) < 0) return 1;
  pthread_create(&other, NULL, serve, (void *)(REQUESTS + 2L));
  serve(NULL);
  return pthread_join(other, NULL);
}
