#include "vtab/base/pool.h"
#include "vtab/base/sort.h"
#include "vtab/model/builder/builder.h"

enum { MOST_COLUMNS = FIELD_COUNT + 13, LEAST_SPAN = CHUNK_ITEMS / 64 };

/* A column of any type. */
typedef struct {
  char **chunks;
  size_t item_size;
} AnyColumn;

typedef CHUNKED(uint64_t) SpareColumn;

typedef struct {
  uint32_t start, size;
} Span;

/* A recording's samples are mostly out of order only among their neighbours. They are therefore cut into spans whose
 * samples trade places only with each other. Each span is a chore for one thread, and needs little spare memory. */
typedef struct {
  const IdColumn *order;
  uint32_t first; /* the sample that the order starts at */
  ARRAY(Span) spans;
  AnyColumn columns[MOST_COLUMNS];
  uint32_t column_count;
  SpareColumn spares[MAX_THREADS];
} Reordering;

/* Samples that are in their places already are left out of the spans. */
static int find_spans(Reordering *reordering) {
  const IdColumn *order = reordering->order;
  for (uint32_t i = 0, start = 0, highest = 0; i < order->count; i++) {
    highest = MAX(highest, *chunked_at(order, i) - reordering->first);
    if (highest > i) continue;
    if (start < i && i - start < LEAST_SPAN && i + 1 < order->count) continue;
    if (start < i) TRY(array_push(&reordering->spans, (Span){start, i + 1 - start}));
    start = i + 1;
  }
  return SQLITE_OK;
}

static inline char *item_at(char **chunks, uint32_t index, size_t size) {
  return chunks[index >> CHUNK_BITS] + (index & (CHUNK_ITEMS - 1)) * size;
}

/* This is inlined for each item size, so that each memcpy of an item becomes a single move. */
__attribute__((always_inline)) static inline void move_items(const Reordering *reordering, const SpareColumn *spare,
                                                             uint32_t start, char **chunks, size_t size) {
  const IdColumn order = *reordering->order;
  char **held = (char **)spare->chunks;
  uint32_t count = spare->count, first = reordering->first + start;
  for (uint32_t i = 0; i < count; i++)
    memcpy(item_at(held, i, size), item_at(chunks, *chunked_at(&order, start + i), size), size);
  for (uint32_t i = 0, run; i < count; i += run) {
    run = MIN(count - i, CHUNK_ITEMS - MAX(i % CHUNK_ITEMS, (first + i) % CHUNK_ITEMS));
    memcpy(item_at(chunks, first + i, size), item_at(held, i, size), run * size);
  }
}

static int reorder_span(void *context, const Chore *chore) {
  Reordering *reordering = context;
  SpareColumn *spare = &reordering->spares[chore->thread];
  uint32_t start = reordering->spans.items[chore->number].start;
  TRY(chunked_resize(spare, reordering->spans.items[chore->number].size));
  for (uint32_t i = 0; i < reordering->column_count; i++) {
    AnyColumn column = reordering->columns[i];
    TRY(job_poll(chore->job));
    if (column.item_size == 1) move_items(reordering, spare, start, column.chunks, 1);
    if (column.item_size == 2) move_items(reordering, spare, start, column.chunks, 2);
    if (column.item_size == 4) move_items(reordering, spare, start, column.chunks, 4);
    if (column.item_size == 8) move_items(reordering, spare, start, column.chunks, 8);
  }
  return SQLITE_OK;
}

/* Lists a column to be reordered, unless it is empty. A column that ends before the last sample is padded with
 * zeros. */
#define LIST_COLUMN(column)                                                \
  do {                                                                     \
    if (!(column)->count) break;                                           \
    TRY(chunked_extend(column, samples->count, 0));                        \
    reordering->columns[reordering->column_count++] =                      \
        (AnyColumn){(char **)(column)->chunks, sizeof **(column)->chunks}; \
  } while (0)

static int list_columns(Reordering *reordering, Samples *samples) {
  LIST_COLUMN(&samples->ts);
  LIST_COLUMN(&samples->context);
  LIST_COLUMN(&samples->callsite);
  LIST_COLUMN(&samples->sampler);
  LIST_COLUMN(&samples->cpu);
  LIST_COLUMN(&samples->mode);
  for (int field = 0; field < FIELD_COUNT; field++) LIST_COLUMN(&samples->fields[field]);
  LIST_COLUMN(&samples->unwind_error);
  LIST_COLUMN(&samples->stack_flaws);
  LIST_COLUMN(&samples->data_mapping);
  LIST_COLUMN(&samples->data_symbol);
  LIST_COLUMN(&samples->payloads.values);
  LIST_COLUMN(&samples->branches.values);
  LIST_COLUMN(&samples->readings.values);
  return SQLITE_OK;
}

int builder_reorder_samples(Builder *builder, const IdColumn *order) {
  Samples *samples = &builder->model->samples;
  Reordering reordering = {order, samples->count - order->count};
  int rc = find_spans(&reordering);
  if (!rc) rc = list_columns(&reordering, samples);
  if (!rc) rc = pool_run((Chores){&reordering, reordering.spans.count, .work = reorder_span}, builder->job);
  array_free(&reordering.spans);
  for (int i = 0; i < MAX_THREADS; i++) chunked_free(&reordering.spares[i]);
  return rc;
}

static int is_in_order(const Model *model, bool *result, Job *job) {
  *result = true;
  for (uint32_t i = 1; *result && i < model->samples.count; i++) {
    TRY(job_poll_at(job, i));
    int64_t before = sample_ts(model, i - 1), ts = sample_ts(model, i);
    *result = before < ts || (before == ts && sample_context(model, i - 1)->file <= sample_context(model, i)->file);
  }
  return SQLITE_OK;
}

static int find_order(const Model *model, KeyedColumn *order, Job *job) {
  TRY(chunked_resize(order, model->samples.count));
  for (uint32_t i = 0; i < order->count; i++) *chunked_at(order, i) = (Keyed){sample_context(model, i)->file, i};
  TRY(keyed_column_sort(order));
  TRY(job_poll(job));
  for (uint32_t i = 0; i < order->count; i++)
    chunked_at(order, i)->key = sort_key_of(sample_ts(model, chunked_at(order, i)->id));
  return keyed_column_sort(order);
}

static int list_ids(const KeyedColumn *sorted, IdColumn *order) {
  TRY(chunked_resize(order, sorted->count));
  for (uint32_t i = 0; i < sorted->count; i++) *chunked_at(order, i) = chunked_at(sorted, i)->id;
  return SQLITE_OK;
}

/* Updates the sample ids in the system calls that a saved file gave. `order` must list all samples. */
static int renumber_syscalls(GivenSyscalls *calls, const IdColumn *order) {
  if (!calls->count) return SQLITE_OK;
  uint32_t *new_ids = items_new(order->count, sizeof *new_ids);
  if (!new_ids) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < order->count; i++) new_ids[*chunked_at(order, i)] = i;
  for (uint32_t i = 0; i < calls->count; i++) {
    GivenSyscall *call = chunked_at(calls, i);
    if (call->enter != NO_ID) call->enter = new_ids[call->enter];
    if (call->exit != NO_ID) call->exit = new_ids[call->exit];
  }
  sqlite3_free(new_ids);
  return SQLITE_OK;
}

int builder_sort_samples(Builder *builder) {
  bool is_ordered;
  TRY(is_in_order(builder->model, &is_ordered, builder->job));
  if (is_ordered) return SQLITE_OK;
  KeyedColumn sorted = {0};
  IdColumn order = {0};
  int rc = find_order(builder->model, &sorted, builder->job);
  if (!rc) rc = list_ids(&sorted, &order);
  chunked_free(&sorted);
  if (!rc) rc = builder_reorder_samples(builder, &order);
  if (!rc) rc = renumber_syscalls(&builder->model->syscalls, &order);
  chunked_free(&order);
  return rc;
}
