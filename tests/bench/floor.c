/* The least work that any reader of call stacks must do: visit every record, hash each sample's
 * call chain, and count the distinct ones. One thread; no ordering, mappings, symbols or checks.
 * It reads only what reference.py records (IP|TID|TIME|CALLCHAIN|CPU, fixed period). */
#define XXH_INLINE_ALL
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <xxhash.h>

enum { SLOTS = 1 << 22, DATA_SECTION = 5, CHAIN_LENGTH = 5 };

static uint64_t seen[SLOTS];

static int fail(const char *message) {
  (void)fprintf(stderr, "floor: %s\n", message);
  return 1;
}

int main(int argc, char **argv) {
  struct stat file;
  int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
  if (fd < 0 || fstat(fd, &file)) return fail("give the path of a recording");
  const uint64_t *words = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
  if (words == MAP_FAILED) return fail("cannot map the recording");

  uint64_t samples = 0;
  uint64_t distinct = 0;
  const char *at = (const char *)words + words[DATA_SECTION];
  const char *end = at + words[DATA_SECTION + 1];
  for (const struct perf_event_header *record; at < end; at += record->size) {
    record = (const void *)at;
    if (record->type != PERF_RECORD_SAMPLE) continue;
    const uint64_t *length = (const uint64_t *)at + CHAIN_LENGTH;
    uint64_t hash = XXH3_64bits(length + 1, *length * sizeof *length);
    uint64_t slot = hash % SLOTS;
    while (seen[slot] && seen[slot] != hash) slot = (slot + 1) % SLOTS;
    if (!seen[slot] && ++distinct == SLOTS) return fail("too many stacks");
    seen[slot] = hash;
    samples++;
  }
  printf("%" PRIu64 " samples, %" PRIu64 " distinct stacks\n", samples, distinct);
  return 0;
}
