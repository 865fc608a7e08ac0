#include "vtab/analysis/report_order.h"

static int compare_functions(const Function *a, const Function *b) {
  if (a == b) return 0;
  int order = strcmp(function_name(a), function_name(b));
  return order ? order : COMPARE(a, b);
}

static int compare_sources(const SourceLine *a, const SourceLine *b) {
  if (!a || !b) return COMPARE(!b, !a);
  int order = strcmp(a->file ? a->file : "", b->file ? b->file : "");
  return order ? order : COMPARE(a->line, b->line);
}

static int compare_rows(const void *left, const void *right) {
  const ReportRow *a = left, *b = right;
  int order = COMPARE(a->event, b->event);
  if (!order) order = COMPARE(b->self.period, a->self.period);
  if (!order) order = COMPARE(b->total.period, a->total.period);
  if (!order) order = COMPARE(a->sample_group, b->sample_group);
  if (!order) order = compare_functions(a->caller, b->caller);
  if (!order) order = compare_functions(a->function, b->function);
  return order ? order : compare_sources(a->source, b->source);
}

static bool is_count(Weight period) { return period >= 0 && period < 0x1p63L && period == (int64_t)period; }

static bool periods_are_counts(const ReportRows *rows) {
  for (uint32_t i = 0; i < rows->count; i++) {
    if (!is_count(rows->items[i].self.period) || !is_count(rows->items[i].total.period)) return false;
  }
  return true;
}

static int sort_each_group(ReportRows *rows, Job *job) {
  for (uint32_t first = 0, end; first < rows->count; first = end) {
    for (end = first; end < rows->count && rows->items[end].sample_group == rows->items[first].sample_group; end++)
      TRY(job_poll_at(job, end));
    items_sort(rows->items + first, end - first, sizeof(ReportRow), compare_rows);
  }
  return SQLITE_OK;
}

typedef enum { BY_TOTAL, BY_SELF, BY_ITS_EVENT, CRITERIA } Criterion; /* the weakest first */

static uint64_t sort_key(const ReportRow *row, Criterion criterion) {
  if (criterion == BY_ITS_EVENT) return row->event;
  return ~(uint64_t)(int64_t)(criterion == BY_SELF ? row->self.period : row->total.period);
}

static int find_order(const ReportRows *rows, Keyed *order, Job *job) {
  for (uint32_t i = 0; i < rows->count; i++) order[i].id = i;
  for (Criterion criterion = 0; criterion < CRITERIA; criterion++) {
    for (uint32_t i = 0; i < rows->count; i++) {
      TRY(job_poll_at(job, i));
      order[i].key = sort_key(&rows->items[order[i].id], criterion);
    }
    TRY(keyed_sort(order, rows->count));
  }
  return SQLITE_OK;
}

/* Follows each cycle of the permutation, so that the rows need no second copy. */
static int move_rows(ReportRows *rows, Keyed *order, Job *job) {
  for (uint32_t start = 0, moves = 0; start < rows->count; start++) {
    if (order[start].id == start) continue;
    ReportRow first = rows->items[start];
    for (uint32_t to = start, from; order[to].id != to; to = from) {
      TRY(job_poll_at(job, moves++));
      from = order[to].id;
      rows->items[to] = from == start ? first : rows->items[from];
      order[to].id = to;
    }
  }
  return SQLITE_OK;
}

/* A report with many groups can have millions of rows. Stable radix sorts order those far faster than comparisons do,
 * but they need whole periods. */
int report_sort(ReportRows *rows, Job *job) {
  if (!rows->count || rows->items->sample_group == array_last(rows)->sample_group || !periods_are_counts(rows)) {
    array_sort(rows, compare_rows);
    return SQLITE_OK;
  }
  TRY(sort_each_group(rows, job));
  Keyed *order = items_new(rows->count, sizeof *order);
  int rc = order ? find_order(rows, order, job) : SQLITE_NOMEM;
  if (!rc) rc = move_rows(rows, order, job);
  sqlite3_free(order);
  return rc;
}
