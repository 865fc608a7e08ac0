#include "vtab/analysis/memory/cache_lines.h"

#include "vtab/analysis/memory/accesses.h"
#include "vtab/analysis/memory/data_source.h"

typedef struct {
  CacheLines *lines;
  const Model *model;
  Job *job;
  KeyedColumn accesses;
  Map last_line_of_thread, last_line_of_cpu;
} LineCounter;

static uint32_t sample_process(const Model *model, uint32_t sample) {
  uint32_t utid = sample_context(model, sample)->utid;
  return utid == NO_ID ? NO_ID : model->threads.items[utid].upid;
}

static int list_accesses(LineCounter *counter, const Selection *selection) {
  const Model *model = counter->model;
  uint32_t count = selection ? selection->count : model->samples.count;
  for (uint32_t place = 0, sample = 0; place < count; place++) {
    TRY(job_poll_at(counter->job, place));
    sample = selection ? selection_sample(selection, place, sample) : place;
    MemoryOp op = source_op(sample_field_or_0(model, sample, FIELD_DATA_SOURCE));
    uint64_t address = sample_field_or_0(model, sample, FIELD_ADDR);
    if (address && (op == OP_LOAD || op == OP_STORE)) TRY(chunked_push(&counter->accesses, (Keyed){address, sample}));
  }
  return SQLITE_OK;
}

/* Sorts by process, and then by address. */
static int sort_accesses(LineCounter *counter) {
  KeyedColumn *accesses = &counter->accesses;
  TRY(keyed_column_sort(accesses));
  for (uint32_t i = 0; i < accesses->count; i++) {
    TRY(job_poll_at(counter->job, i));
    Keyed *access = chunked_at(accesses, i);
    access->key = sample_process(counter->model, access->id);
  }
  return keyed_column_sort(accesses);
}

/* Counts a thread or CPU once for each cache line. A line's accesses are consecutive, so it is enough to remember the
 * last line on which each was seen. */
static int count_distinct(Map *last_line_of, uint32_t value, uint32_t line, uint32_t *count) {
  if (map_get(last_line_of, (Key){value}) == line) return SQLITE_OK;
  ++*count;
  return map_put(last_line_of, (Key){value}, line);
}

static void count_load(CacheLine *line, uint64_t source, uint64_t latency) {
  Contention contention = source_contention(source);
  line->loads++;
  line->local_hitm += contention.is_local_hitm;
  line->remote_hitm += contention.is_remote_hitm;
  line->peer += contention.is_peer;
  line->latency += latency;
}

static int count_access(LineCounter *counter, uint32_t upid, uint32_t sample) {
  const Model *model = counter->model;
  CacheLines *lines = counter->lines;
  uint64_t address = sample_field_or_0(model, sample, FIELD_ADDR);
  uint64_t source = sample_field_or_0(model, sample, FIELD_DATA_SOURCE);
  CacheLine *line = lines->list.count ? chunked_last(&lines->list) : NULL;
  if (!line || line->upid != upid || line->address != cache_line_of(address)) {
    TRY(chunked_push(&lines->list, (CacheLine){cache_line_of(address), upid, sample}));
    line = chunked_last(&lines->list);
  }
  if (source_op(source) == OP_LOAD) {
    count_load(line, source, sample_field_or_0(model, sample, FIELD_WEIGHT));
  } else {
    line->stores++;
  }
  line->offsets |= UINT64_C(1) << address % CACHE_LINE_SIZE;
  uint32_t id = lines->list.count - 1, utid = sample_context(model, sample)->utid, cpu = sample_cpu(model, sample);
  if (utid != NO_ID) TRY(count_distinct(&counter->last_line_of_thread, utid, id, &line->threads));
  return cpu == NO_CPU ? SQLITE_OK : count_distinct(&counter->last_line_of_cpu, cpu, id, &line->cpus);
}

static uint64_t traffic_of(const CacheLine *line) { return (uint64_t)line->loads + line->stores; }

static uint64_t contention_of(const CacheLine *line) {
  return (uint64_t)(line->local_hitm + line->remote_hitm) << 32 | line->peer;
}

/* The sort is stable, so the order before breaks ties. */
static int put_greatest_first(CacheLines *lines, uint64_t (*measure)(const CacheLine *), Job *job) {
  for (uint32_t i = 0; i < lines->order.count; i++) {
    TRY(job_poll_at(job, i));
    Keyed *entry = chunked_at(&lines->order, i);
    entry->key = ~measure(chunked_at(&lines->list, entry->id));
  }
  return keyed_column_sort(&lines->order);
}

static int count_lines(LineCounter *counter, const Selection *selection) {
  TRY(list_accesses(counter, selection));
  TRY(sort_accesses(counter));
  for (uint32_t i = 0; i < counter->accesses.count; i++) {
    TRY(job_poll_at(counter->job, i));
    Keyed access = *chunked_at(&counter->accesses, i);
    TRY(count_access(counter, (uint32_t)access.key, access.id));
  }
  return SQLITE_OK;
}

int cache_lines_build(CacheLines *lines, const Model *model, const Selection *selection, Job *job) {
  if (!model_has_field(model, FIELD_DATA_SOURCE)) return SQLITE_OK;
  LineCounter counter = {lines, model, job};
  int rc = count_lines(&counter, selection);
  chunked_free(&counter.accesses);
  map_free(&counter.last_line_of_thread);
  map_free(&counter.last_line_of_cpu);
  TRY(rc);
  TRY(chunked_resize(&lines->order, lines->list.count));
  for (uint32_t i = 0; i < lines->order.count; i++) chunked_at(&lines->order, i)->id = i;
  TRY(put_greatest_first(lines, traffic_of, job));
  return put_greatest_first(lines, contention_of, job);
}

void cache_lines_free(CacheLines *lines) {
  chunked_free(&lines->list);
  chunked_free(&lines->order);
}
