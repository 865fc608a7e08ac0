/* synthetic SAMPLES STACKS THREADS MAPPINGS FORKS CPUS: prints a recording of that shape, in pipe format. Threads
 * belong to the first process, which has the mappings. Each fork is sampled once and exits. */
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { PID = 1000, RECORD_ATTR = 64, DEPTH = 25, MAPPING_SIZE = 1 << 16, ROUND = 20000, CALLS = 4000 };
#define CODE UINT64_C(0x7f0000000000)

typedef struct {
  uint64_t samples, stacks, threads, mappings, forks, cpus;
} Shape;

static uint64_t scramble(uint64_t value) {
  value = (value ^ value >> 31) * 0x9e3779b97f4a7c15;
  return (value ^ value >> 29) * 0xbf58476d1ce4e5b9 >> 16;
}

static void put_record(uint32_t type, const void *body, size_t size) {
  struct perf_event_header header = {type, PERF_RECORD_MISC_USER, (uint16_t)(sizeof header + size)};
  if (!fwrite(&header, sizeof header, 1, stdout) || !fwrite(body, size, 1, stdout)) exit(1);
}

static uint64_t pair(uint64_t low, uint64_t high) { return high << 32 | low; }

static void put_task(uint32_t type, uint64_t pid, uint64_t tid, uint64_t time) {
  uint64_t body[] = {pair(pid, PID), pair(tid, PID), time, pair(pid, tid), time, 0};
  put_record(type, body, sizeof body);
}

/* Stacks share their outer frames: each level has half as many paths as the one below it. */
static void put_sample(const Shape *shape, uint64_t pid, uint64_t tid, uint64_t time, uint64_t cpu) {
  uint64_t body[6 + DEPTH] = {0, pair(pid, tid), time, cpu, DEPTH + 1, PERF_CONTEXT_USER};
  uint64_t stack = scramble(time) % shape->stacks;
  for (int level = 0; level < DEPTH; level++) {
    uint64_t call = scramble((stack >> level) * DEPTH + level) % CALLS;
    body[6 + level] = CODE + call % shape->mappings * MAPPING_SIZE + call * 16;
  }
  body[0] = body[6];
  put_record(PERF_RECORD_SAMPLE, body, sizeof body);
}

static void put_start(const Shape *shape) {
  struct perf_event_attr attr = {
      PERF_TYPE_SOFTWARE, sizeof attr, .sample_period = 1000, .sample_id_all = 1,
      .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_CALLCHAIN};
  if (!fwrite("PERFILE2\x10\0\0\0\0\0\0\0", 16, 1, stdout)) exit(1);
  put_record(RECORD_ATTR, &attr, sizeof attr);
  for (uint64_t i = 0; i < shape->mappings; i++) {
    uint64_t body[10] = {pair(PID, PID), CODE + i * MAPPING_SIZE, MAPPING_SIZE, [7] = pair(PID, PID)};
    (void)snprintf((char *)&body[4], 24, "/none/lib%u.so", (unsigned)i);
    put_record(PERF_RECORD_MMAP, body, sizeof body);
  }
  for (uint64_t i = 1; i < shape->threads; i++) put_task(PERF_RECORD_FORK, PID, PID + i, 0);
}

int main(int argc, char **argv) {
  uint64_t numbers[6];
  if (argc != 7) return 2;
  for (int i = 0; i < 6; i++) numbers[i] = strtoull(argv[i + 1], NULL, 10);
  Shape shape = {numbers[0], numbers[1], numbers[2], numbers[3], numbers[4], numbers[5]};
  put_start(&shape);
  /* As in perf, each round has one CPU's records after another's. A thread keeps its CPU for 100 samples. */
  for (uint64_t round = 0; round < shape.samples; round += ROUND) {
    for (uint64_t cpu = 0; cpu < shape.cpus; cpu++) {
      for (uint64_t i = round + cpu; i < round + ROUND; i += shape.cpus) {
        uint64_t time = 10 + i * 10, child = PID + shape.threads + i / (shape.samples / shape.forks);
        if (i % (shape.samples / shape.forks)) {
          put_sample(&shape, PID, PID + scramble(i / shape.cpus / 100 * shape.cpus + cpu) % shape.threads, time, cpu);
          continue;
        }
        put_task(PERF_RECORD_FORK, child, child, time - 1);
        put_sample(&shape, child, child, time, cpu);
        put_task(PERF_RECORD_EXIT, child, child, time + 1);
      }
    }
  }
  return fflush(stdout);
}
